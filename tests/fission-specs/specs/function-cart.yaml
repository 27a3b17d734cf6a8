exclude:
- "*.test.js"
- cart/lib/notes
include:
- ./cart/*
kind: ArchiveUploadSpec
name: cart-Xk2p

---
apiVersion: fission.io/v1
kind: Package
metadata:
  creationTimestamp: null
  name: cart-1a9262b4-002e-48ce-bdb0-cb5400ea777d
  namespace: default
spec:
  buildcmd: ./build.sh
  deployment:
    checksum: {}
  environment:
    name: node
    namespace: default
  source:
    checksum: {}
    type: url
    url: archive://cart-Xk2p
status:
  buildstatus: pending
  lastUpdateTimestamp: "2026-03-01T10:00:00Z"

---
apiVersion: fission.io/v1
kind: Function
metadata:
  creationTimestamp: null
  name: cart
  namespace: default
spec:
  InvokeStrategy:
    ExecutionStrategy:
      ExecutorType: poolmgr
      MaxScale: 0
      MinScale: 0
      SpecializationTimeout: 120
      TargetCPUPercent: 0
    StrategyType: execution
  concurrency: 500
  configmaps: null
  environment:
    name: node
    namespace: default
  functionTimeout: 60
  idletimeout: 120
  package:
    functionName: index.total
    packageref:
      name: cart-1a9262b4-002e-48ce-bdb0-cb5400ea777d
      namespace: default
  requestsPerPod: 1
  resources: {}
  secrets: null
