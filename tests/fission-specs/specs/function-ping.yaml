include:
- pi*.js
kind: ArchiveUploadSpec
name: ping-js-9fQa

---
apiVersion: fission.io/v1
kind: Package
metadata:
  creationTimestamp: null
  name: ping
  namespace: default
spec:
  deployment:
    checksum: {}
  environment:
    name: node
    namespace: default
  source:
    checksum: {}
    type: url
    url: archive://ping-js-9fQa
status:
  buildstatus: pending
  lastUpdateTimestamp: "2026-03-01T10:00:00Z"

---
apiVersion: fission.io/v1
kind: Function
metadata:
  creationTimestamp: null
  name: ping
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
    functionName: ""
    packageref:
      name: ping
      namespace: default
  requestsPerPod: 1
  resources: {}
  secrets: null
