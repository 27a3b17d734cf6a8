image: { tag: test, pullPolicy: Never }
storage:
  volume: { storageClassName: scission-test, size: 5Gi }
state:
  volume: { storageClassName: scission-test-state, size: 5Gi }
router: { serviceType: NodePort }
ingress: { enabled: true, hosts: [functions.example] }
# Many namespaces share one small node, and tests do not wait minutes for a pool to shrink.
worker:
  scaleDownAfterSeconds: 5
  resources: { requests: { cpu: 5m }, limits: { cpu: 500m } }
builder:
  scaleDownAfterSeconds: 15
  resources: { requests: { cpu: 5m } }
containers:
  except: [no-containers]
  resources: { requests: { cpu: 5m } }
  sidecar: { resources: { requests: { cpu: 5m } } }
