apiVersion: fission.io/v1
kind: Environment
metadata:
  creationTimestamp: null
  name: node
  namespace: default
spec:
  builder:
    command: build
    container:
      name: ""
      resources: {}
    image: ghcr.io/fission/node-builder
  imagepullsecret: ""
  keeparchive: false
  poolsize: 3
  resources:
    limits:
      cpu: 80m
      memory: 8Gi
    requests:
      cpu: 40m
  runtime:
    container:
      name: ""
      resources: {}
    image: ghcr.io/fission/node-env
    podspec:
      containers:
      - name: node
        resources: {}
  terminationGracePeriod: 360
  version: 2
