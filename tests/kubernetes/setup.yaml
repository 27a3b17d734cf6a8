# What the tests need besides the chart.
apiVersion: v1
kind: Namespace
metadata:
  name: scission
  labels: { pod-security.kubernetes.io/enforce: restricted }
---
# There may be no provisioner. Unlike a hostPath volume, a local one is given to the pod's group.
apiVersion: v1
kind: PersistentVolume
metadata: { name: scission-test }
spec:
  storageClassName: scission-test
  capacity: { storage: 5Gi }
  accessModes: [ReadWriteOnce]
  local: { path: /var/lib/scission-test }
  nodeAffinity:
    required:
      nodeSelectorTerms:
        - matchExpressions: [{ key: kubernetes.io/hostname, operator: Exists }]
---
apiVersion: v1
kind: PersistentVolume
metadata: { name: scission-test-state }
spec:
  storageClassName: scission-test-state
  capacity: { storage: 5Gi }
  accessModes: [ReadWriteOnce]
  local: { path: /var/lib/scission-test-state }
  nodeAffinity:
    required:
      nodeSelectorTerms:
        - matchExpressions: [{ key: kubernetes.io/hostname, operator: Exists }]
---
apiVersion: v1
kind: Pod
metadata: { name: scission-test-make-volume, namespace: default }
spec:
  restartPolicy: Never
  # Mounting the path is what makes the directory.
  volumes:
    - { name: volume, hostPath: { path: /var/lib/scission-test, type: DirectoryOrCreate } }
    - { name: state, hostPath: { path: /var/lib/scission-test-state, type: DirectoryOrCreate } }
    - { name: claims, hostPath: { path: /var/lib/scission-test-claims, type: DirectoryOrCreate } }
  containers:
    - name: nothing
      image: localhost/scission:test
      imagePullPolicy: Never
      args: [--version]
      volumeMounts:
        - { name: volume, mountPath: /volume }
        - { name: state, mountPath: /state }
        - { name: claims, mountPath: /claims }
---
# For tests that call the APIs without the CLI.
apiVersion: v1
kind: Service
metadata: { name: test-controller, namespace: scission }
spec: { type: NodePort, selector: { scission.io/role: controller }, ports: [{ port: 8880 }] }
---
apiVersion: v1
kind: Service
metadata: { name: test-storage, namespace: scission }
spec: { type: NodePort, selector: { scission.io/role: storage }, ports: [{ port: 8880 }] }
