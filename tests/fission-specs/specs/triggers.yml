apiVersion: fission.io/v1
kind: HTTPTrigger
metadata:
  creationTimestamp: null
  name: 5d0f8a0c-3c1b-4f55-8f39-6e2a4b7c9d10
  namespace: default
spec:
  createingress: false
  functionref:
    functionweights: null
    name: cart
    type: name
  host: ""
  ingressconfig:
    annotations: null
    host: '*'
    path: /shop/cart
    tls: ""
  method: ""
  methods:
  - GET
  prefix: ""
  relativeurl: /shop/cart
---
apiVersion: fission.io/v1
kind: TimeTrigger
metadata:
  creationTimestamp: null
  name: ping
  namespace: default
spec:
  cron: '@every 1h'
  functionref:
    functionweights: null
    name: ping
    type: name
