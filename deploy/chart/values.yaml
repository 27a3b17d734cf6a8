image:
  # Build it with `cargo xtask image` or deploy/Dockerfile, and push it where your nodes can pull it.
  repository: localhost/scission
  # Defaults to the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  # These must also exist in every namespace that has functions.
  pullSecrets: []

storage:
  # volume, s3 or none. With none, source and build output must each fit in 512 KiB.
  type: volume
  # If this is true, the archives of superseded code stay until `scission storage gc` is run.
  keepSuperseded: false
  volume:
    size: 10Gi
    storageClassName: ""
    existingClaim: ""
  s3:
    # s3://BUCKET or s3://BUCKET/PREFIX
    url: ""
    # A Secret with AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and, as needed, AWS_REGION and AWS_ENDPOINT.
    secretName: ""
  resources: &small
    requests: { cpu: 20m, memory: 32Mi }
    limits: { memory: 512Mi }

# Functions' keys, asynchronous calls and topics. Changing the type does not move them.
state:
  # embedded, postgres or none. If this is empty, the type is postgres if postgres.secretName is set, and otherwise
  # embedded. But it is none if `storage` does not use a provisioned volume, and `volume` below names neither a class
  # nor a claim.
  type: ""
  # For the embedded type, which has one pod.
  volume:
    size: 10Gi
    # Defaults to storage.volume.storageClassName.
    storageClassName: ""
    existingClaim: ""
  postgres:
    # A Secret that holds a URL such as postgres://USER:PASSWORD@HOST/DATABASE, and its key.
    secretName: ""
    urlKey: url
    # A Secret that holds the authority of the server's certificate, if that is not a public one, and its key.
    caSecretName: ""
    caKey: ca.crt
    replicas: 2
  # A call's body and its response, of up to 1 MiB each, are in memory while the call runs.
  resources:
    requests: { cpu: 50m, memory: 64Mi }
    limits: { memory: 2Gi }

# Flags of `scission serve` that set limits, without their dashes, such as `namespace-state-mib: 100`.
limits: {}
# The namespaces that may claim hosts and catch-all paths, besides default.
grantHosts: []
# If this is a list, even an empty one, only the listed namespaces' WASI functions, triggers and routes may reach private addresses.
privateHosts: null
# The ranges of the ingress controller and of any load balancer. Without them, a rate limit counts their callers as one.
trustedProxies: []
# How the pods write their own logs: text or json.
logFormat: text

# Where builders get packages. If neither setting is given, they use each ecosystem's own registry.
registries:
  # A URL for each kind of registry, such as `npm: https://npm.example`.
  urls: {}
  # A Secret whose key registries.yaml holds the file that `scission serve --registries` takes.
  secretName: ""

router:
  replicas: 2
  serviceType: ClusterIP
  # The URL at which users reach routes; the CLI prints it. Defaults to the Service's own.
  url: ""
  # Variables in a container's form, such as HTTPS_PROXY and NO_PROXY for fetching the keys of tokens' issuers.
  env: []
  # A Secret whose key ca.crt holds the authorities to trust for issuers, besides the public ones.
  caSecretName: ""
  resources:
    requests: { cpu: 100m, memory: 32Mi }
    limits: { memory: 512Mi }

# In each of these three services, one replica leads and the others stand by.
controller: { replicas: 1, resources: *small }
buildmgr: { replicas: 1, resources: *small }
poolmgr: { replicas: 1, resources: *small }

compiler:
  replicas: 1
  resources:
    requests: { cpu: 100m, memory: 128Mi }
    limits: { memory: 4Gi }

# There is one pool of worker pods for each environment that a namespace has or uses.
worker:
  # The size of a pool whose environment sets no --poolsize.
  poolsize: 1
  maxPods: 10
  scaleDownAfterSeconds: 120
  # Half of the memory limit is for instances. CPU use is measured against the CPU limit.
  resources:
    requests: { cpu: 100m, memory: 128Mi }
    limits: { cpu: 1, memory: 1Gi }
  disk: 10Gi
  nodeSelector: {}
  tolerations: []

# There is one builder Deployment for each environment that a namespace builds with.
builder:
  maxPods: 4
  scaleDownAfterSeconds: 300
  resources:
    requests: { cpu: 100m, memory: 128Mi }
    limits: { memory: 4Gi }
  disk: 10Gi
  nodeSelector: {}
  tolerations: []

# Functions as images, container environments and container builders. These are not WASI-sandboxed.
containers:
  enabled: true
  # Exceptions to `enabled`: these namespaces may not use containers if it is true, and may if it is false.
  except: []
  # This applies to users' containers. It meets the baseline Pod Security level; for the restricted one, drop ALL
  # and add runAsNonRoot and runAsUser.
  securityContext:
    allowPrivilegeEscalation: false
    capabilities: { drop: [NET_RAW] }
  # The RuntimeClass of these pods, such as gvisor or kata.
  runtimeClassName: ""
  # Defaults to Kubernetes' own rule: Always for :latest, else IfNotPresent.
  pullPolicy: ""
  # The resources of functions that set none. Container builders take their resources and placement from `builder`.
  resources:
    requests: { cpu: 20m, memory: 64Mi }
    limits: { memory: 1Gi }
  sidecar:
    resources:
      requests: { cpu: 10m, memory: 16Mi }
      limits: { memory: 512Mi }
  disk: 10Gi
  nodeSelector: {}
  tolerations: []

ingress:
  enabled: false
  className: ""
  annotations: {}
  # If this is empty, requests for every host reach the router.
  hosts: []
  tls: []

networkPolicy:
  enabled: true
  # NetworkPolicy peers that may scrape /metrics on the pods that only the platform can otherwise reach.
  monitoring: []
