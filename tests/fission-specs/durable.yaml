apiVersion: fission.io/v1
kind: Function
metadata:
  creationTimestamp: null
  name: worker
  namespace: default
spec:
  environment:
    name: node
    namespace: default
  invocation:
    maxAge: 1h0m0s
    onFailure:
      topic:
        messageQueueType: statestore
        topic: failures
    onSuccess:
      function:
        functionweights: null
        name: ping
        type: name
    retry:
      backoffBase: 0s
      maxAttempts: 2
  package:
    packageref:
      name: ping
      namespace: default
  resources: {}
  state:
    backend: redis
    defaultTTL: 24h0m0s
    maxKeys: 0
    sticky:
      name: X-Session-Id
      source: header
---
apiVersion: fission.io/v1
kind: Function
metadata:
  creationTimestamp: null
  name: plain
  namespace: default
spec:
  environment:
    name: node
    namespace: default
  invocation:
    retry: {}
  package:
    packageref:
      name: ping
      namespace: default
  resources: {}
  state: {}
---
apiVersion: fission.io/v1
kind: HTTPTrigger
metadata:
  creationTimestamp: null
  name: later
  namespace: default
spec:
  createingress: false
  functionref:
    functionweights: null
    name: plain
    type: name
  invocationMode: async
  method: ""
  methods:
  - GET
  relativeurl: /shop/later
---
apiVersion: fission.io/v1
kind: MessageQueueTrigger
metadata:
  creationTimestamp: null
  name: orders
  namespace: default
spec:
  contentType: application/json
  cooldownPeriod: 300
  errorTopic: ""
  functionref:
    functionweights: null
    name: worker
    type: name
  maxReplicaCount: 100
  maxRetries: 0
  messageQueueType: statestore
  metadata: {}
  minReplicaCount: 0
  mqtkind: fission
  pollingInterval: 30
  respTopic: replies
  topic: orders
