#!/usr/bin/env bash
# A real single-node Kubernetes for tests, with no Docker engine and no registry.
#
#   cluster.sh up               install what is missing, then start an empty cluster
#   cluster.sh down             stop it and delete its data (logs stay until the next `up`)
#   cluster.sh exec CMD...      run CMD on the cluster's network, with KUBECONFIG and cluster DNS
#   cluster.sh import IMAGE.tar load a docker-archive or OCI archive into the node
#
#   K8S_STATE_DIR   data, certificates, logs   (default: ${TMPDIR:-/tmp}/k8s-dev)
#   K8S_TOOLS_DIR   the conda-forge programs   (default: ${TMPDIR:-/tmp}/k8s-dev-tools)
#
# Needs root, Debian, micromamba and cgroup v1 (or hybrid). conda-forge's etcd (3.4.16) is too old
# for streaming lists (sendInitialEvents), so clients must list and then watch.
#
# Everything runs under one init process that has its own network, mount, PID, UTS, IPC and
# cgroup namespaces. No link leads out of that network. Ending init ends the cluster, and the
# kernel drops its mounts, links and firewall rules. This keeps tests tidy; it is not a security
# boundary, since a privileged pod is still root on this machine.
set -euo pipefail

SELF=$(realpath "${BASH_SOURCE[0]}")
STATE=$(realpath -m "${K8S_STATE_DIR:-${TMPDIR:-/tmp}/k8s-dev}")
TOOLS=$(realpath -m "${K8S_TOOLS_DIR:-${TMPDIR:-/tmp}/k8s-dev-tools}")
DATA=$STATE/data LOGS=$STATE/logs
PKI=$DATA/pki CONF=$DATA/conf
export PATH=$TOOLS/bin:$PATH:/usr/sbin:/sbin

K8S_VERSION=1.34.3
APT_PACKAGES=(containerd runc containernetworking-plugins iptables iproute2 busybox-static openssl procps)
CONDA_PACKAGES=("kubernetes-server=$K8S_VERSION" "kubernetes-node=$K8S_VERSION"
  "kubernetes-client=$K8S_VERSION" etcd coredns)

# These addresses exist only inside the cluster's network namespace.
NODE=node1 NODE_IP=10.244.0.1 POD_CIDR=10.244.0.0/24
SERVICE_CIDR=10.96.0.0/16 API_SERVICE_IP=10.96.0.1
BASE_IMAGE=localhost/busybox:dev # the pause image, and a handy one for test pods

say() { echo "cluster: $*" >&2; }
die() { say "$*"; exit 1; }

# ---------------------------------------------------------------- installing

install_packages() {
  local package missing=()
  for package in "${APT_PACKAGES[@]}"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  if ((${#missing[@]})); then
    say "installing ${missing[*]}"
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=300 install -y -qq \
      --no-install-recommends "${missing[@]}" >"$LOGS/apt.log"
  fi
  if [[ $(cat "$TOOLS/.packages" 2>/dev/null) != "${CONDA_PACKAGES[*]}" ]]; then
    say "installing ${CONDA_PACKAGES[*]}"
    micromamba create -y -q -p "$TOOLS" -c conda-forge "${CONDA_PACKAGES[@]}" >"$LOGS/conda.log"
    echo "${CONDA_PACKAGES[*]}" >"$TOOLS/.packages"
  fi
}

# ---------------------------------------------------------------- files

# certificate NAME SUBJECT [SUBJECT_ALT_NAMES]
certificate() {
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 30 -subj "$2" \
    -CA "$PKI/ca.crt" -CAkey "$PKI/ca.key" -keyout "$PKI/$1.key" -out "$PKI/$1.crt" \
    -addext basicConstraints=CA:FALSE -addext extendedKeyUsage=serverAuth,clientAuth \
    ${3:+-addext "subjectAltName=$3"} 2>>"$LOGS/openssl.log"
}

# identity NAME SUBJECT [SUBJECT_ALT_NAMES]: a certificate and a kubeconfig that uses it
identity() {
  certificate "$@"
  cat >"$CONF/$1.kubeconfig" <<END
apiVersion: v1
kind: Config
current-context: dev
contexts: [{name: dev, context: {cluster: dev, user: $1}}]
clusters: [{name: dev, cluster: {server: "https://$NODE_IP:6443", certificate-authority: "$PKI/ca.crt"}}]
users: [{name: $1, user: {client-certificate: "$PKI/$1.crt", client-key: "$PKI/$1.key"}}]
END
}

write_certificates() {
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 30 \
    -subj /CN=k8s-dev-ca -keyout "$PKI/ca.key" -out "$PKI/ca.crt" 2>>"$LOGS/openssl.log"
  openssl ecparam -name prime256v1 -genkey -noout -out "$PKI/service-accounts.key"
  local api=DNS:kubernetes,DNS:kubernetes.default,DNS:kubernetes.default.svc
  certificate apiserver /CN=kube-apiserver \
    "$api,DNS:kubernetes.default.svc.cluster.local,IP:$NODE_IP,IP:$API_SERVICE_IP"
  identity admin /O=system:masters/CN=admin
  identity controller-manager /CN=system:kube-controller-manager
  identity scheduler /CN=system:kube-scheduler
  identity proxy /CN=system:kube-proxy
  identity kubelet "/O=system:nodes/CN=system:node:$NODE" "DNS:$NODE,IP:$NODE_IP"
}

write_configuration() {
  # The only resolver is our CoreDNS, which forwards nothing: an image pull fails at once.
  echo "nameserver $NODE_IP" >"$CONF/resolv.conf"
  cat >"$CONF/Corefile" <<END
.:53 {
  bind $NODE_IP
  errors
  kubernetes cluster.local in-addr.arpa {
    kubeconfig $CONF/admin.kubeconfig dev
    pods insecure
  }
}
END
  cat >"$CONF/containerd.toml" <<END
version = 2
[plugins."io.containerd.internal.v1.opt"]
  path = "/var/lib/containerd/opt"
[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = "$BASE_IMAGE"
  restrict_oom_score_adj = true # lowering the score needs CAP_SYS_RESOURCE
  disable_apparmor = true
[plugins."io.containerd.grpc.v1.cri".cni]
  bin_dir = "/usr/lib/cni"
  conf_dir = "$CONF/cni"
END
  cat >"$CONF/cni/10-pods.conflist" <<END
{"cniVersion": "1.0.0", "name": "pods", "plugins": [
  {"type": "bridge", "bridge": "cni0", "isDefaultGateway": true, "hairpinMode": true,
   "ipam": {"type": "host-local", "ranges": [[{"subnet": "$POD_CIDR", "gateway": "$NODE_IP"}]]}}]}
END
  cat >"$CONF/kubelet.yaml" <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
address: $NODE_IP
authentication: {x509: {clientCAFile: "$PKI/ca.crt"}}
tlsCertFile: "$PKI/kubelet.crt"
tlsPrivateKeyFile: "$PKI/kubelet.key"
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
cgroupDriver: cgroupfs
failCgroupV1: false
failSwapOn: false
protectKernelDefaults: true # never write a sysctl; see shield_sysctls
oomScoreAdj: 0
maxOpenFiles: $(ulimit -Hn)
volumePluginDir: /var/lib/kubelet/volume-plugins
clusterDomain: cluster.local
clusterDNS: [$NODE_IP]
resolvConf: "$CONF/resolv.conf"
# Imported images cannot be pulled again, so a full disk must not remove them or evict pods.
imageGCHighThresholdPercent: 100
evictionHard: {memory.available: 100Mi, nodefs.available: "0%", imagefs.available: "0%"}
END
}

# A one-layer docker-archive holding Debian's static busybox; by default it just sleeps.
write_base_image() {
  local dir=$DATA/base-image applet
  mkdir -p "$dir"/root/{bin,etc,tmp}
  chmod 1777 "$dir/root/tmp"
  cp /bin/busybox "$dir/root/bin/"
  for applet in $(/bin/busybox --list); do
    [[ $applet == busybox ]] || ln -s busybox "$dir/root/bin/$applet"
  done
  tar -C "$dir/root" -cf "$dir/layer.tar" .
  cat >"$dir/config.json" <<END
{"architecture": "$(dpkg --print-architecture)", "os": "linux",
 "config": {"Env": ["PATH=/bin"], "Cmd": ["sleep", "2147483647"]},
 "rootfs": {"type": "layers", "diff_ids": ["sha256:$(sha256sum <"$dir/layer.tar" | cut -c-64)"]}}
END
  echo "[{\"Config\": \"config.json\", \"RepoTags\": [\"$BASE_IMAGE\"], \"Layers\": [\"layer.tar\"]}]" \
    >"$dir/manifest.json"
  tar -C "$dir" -cf "$DATA/base-image.tar" manifest.json config.json layer.tar
}

# ---------------------------------------------------------------- cgroups

# Make one cgroup in each hierarchy, *below* the caller's, so that its limits still apply.
# Records "CONTROLLERS DIRECTORY" lines for `init` and `down`.
create_cgroups() {
  local name controllers path mount dir
  name=k8s-dev-$(cksum <<<"$STATE" | cut -d' ' -f1)
  while IFS=: read -r _ controllers path; do
    [[ $controllers ]] || continue # the unified hierarchy of a hybrid setup is not used
    mount=/sys/fs/cgroup/${controllers#name=}
    mountpoint -q "$mount" || continue
    dir=$mount${path%/}/$name
    echo "$controllers $dir" >>"$DATA/cgroups"
    mkdir -p "$dir"
    if [[ $controllers == cpuset ]]; then # a new cpuset starts with no CPUs and no memory
      cat "$dir/../cpuset.cpus" >"$dir/cpuset.cpus"
      cat "$dir/../cpuset.mems" >"$dir/cpuset.mems"
    fi
  done </proc/self/cgroup
}

remove_cgroups() {
  local dir
  [[ -f $DATA/cgroups ]] || return 0
  while read -r _ dir; do
    [[ ! -d $dir ]] || find "$dir" -depth -type d -delete || return 1
  done <"$DATA/cgroups"
}

# ---------------------------------------------------------------- inside the namespaces

private_mounts() {
  local controllers dir
  # Show this network in /sys, and only our own subtree of each cgroup hierarchy.
  umount --recursive --lazy /sys
  mount -t sysfs -o ro sysfs /sys
  mount -t tmpfs tmpfs /sys/fs/cgroup
  while read -r controllers _; do
    dir=/sys/fs/cgroup/${controllers#name=}
    mkdir "$dir"
    mount -t cgroup -o "${controllers/#name=/none,name=}" cgroup "$dir"
  done <"$DATA/cgroups"
  # kubelet, containerd and the CNI plugins have fixed paths under these.
  mount --bind "$CONF/resolv.conf" /etc/resolv.conf
  mount -t tmpfs tmpfs /run
  mount --bind "$DATA/var-lib" /var/lib
  mount --bind "$DATA/var-log" /var/log
}

# kubelet insists on six machine-wide sysctls and, as real root, would set them. Show it plain
# files with the values it wants instead, and make the real ones read-only in here.
shield_sysctls() {
  local dir setting
  for dir in /proc/sys/{vm,kernel,fs}; do mount --bind -o ro "$dir" "$dir"; done
  for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
    kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
    install -D -m 444 <(echo "${setting#*=}") "/run/sysctl/${setting%=*}"
    mount --bind -o ro "/run/sysctl/${setting%=*}" "/proc/sys/${setting%=*}"
  done
}

private_network() { # there is no default route, on purpose
  hostname "$NODE"
  ip link set lo up
  ip link add cni0 address 02:00:00:00:00:01 type bridge
  ip address add "$NODE_IP/${POD_CIDR#*/}" dev cni0
  ip link set cni0 up
  ip route add "$SERVICE_CIDR" dev cni0
  echo 1 >/proc/sys/net/ipv4/ip_forward # both belong to this network namespace
  echo 1 >/proc/sys/net/bridge/bridge-nf-call-iptables
}

start() {
  "$@" >"$LOGS/$1.log" 2>&1 &
  DAEMONS+=($!)
}

# await WHAT CMD...: retry CMD for up to two minutes, or until a daemon has exited
await() {
  local what=$1 deadline=$((SECONDS + 120)) pid
  shift
  until "$@" >/dev/null 2>&1; do
    for pid in "${DAEMONS[@]}"; do kill -0 "$pid" || die "a daemon exited before: $what"; done
    ((SECONDS < deadline)) || die "timed out before: $what"
    sleep 0.3
  done
  say "${SECONDS}s: $what"
}

node_is_schedulable() {
  [[ $(kubectl get node "$NODE" \
    -o 'jsonpath={.status.conditions[?(@.type=="Ready")].status}{.spec.taints}') == True ]]
}

# Process 1 of the cluster.
cmd_init() {
  (($$ == 1)) || die "init is internal"
  export KUBECONFIG=$CONF/admin.kubeconfig
  private_mounts
  shield_sysctls
  private_network
  mount --make-rshared / # among the cluster's own mounts only: unshare cut the tie to the host

  DAEMONS=()
  start etcd --data-dir "$DATA/etcd" \
    --listen-client-urls http://127.0.0.1:2379 --advertise-client-urls http://127.0.0.1:2379 \
    --listen-peer-urls http://127.0.0.1:2380 --initial-advertise-peer-urls http://127.0.0.1:2380 \
    --initial-cluster default=http://127.0.0.1:2380
  start containerd --config "$CONF/containerd.toml"
  start kube-apiserver --etcd-servers http://127.0.0.1:2379 \
    --bind-address "$NODE_IP" --advertise-address "$NODE_IP" \
    --service-cluster-ip-range "$SERVICE_CIDR" \
    --authorization-mode Node,RBAC --enable-admission-plugins NodeRestriction \
    --client-ca-file "$PKI/ca.crt" \
    --tls-cert-file "$PKI/apiserver.crt" --tls-private-key-file "$PKI/apiserver.key" \
    --kubelet-certificate-authority "$PKI/ca.crt" --kubelet-preferred-address-types InternalIP \
    --kubelet-client-certificate "$PKI/admin.crt" --kubelet-client-key "$PKI/admin.key" \
    --service-account-issuer https://kubernetes.default.svc.cluster.local \
    --service-account-key-file "$PKI/service-accounts.key" \
    --service-account-signing-key-file "$PKI/service-accounts.key"
  await "base image imported" ctr -n k8s.io images import "$DATA/base-image.tar"
  await "API server ready" kubectl get --raw /readyz

  start kube-controller-manager --kubeconfig "$CONF/controller-manager.kubeconfig" \
    --leader-elect=false --secure-port 0 --use-service-account-credentials \
    --root-ca-file "$PKI/ca.crt" --service-account-private-key-file "$PKI/service-accounts.key" \
    --cluster-signing-cert-file "$PKI/ca.crt" --cluster-signing-key-file "$PKI/ca.key" \
    --flex-volume-plugin-dir /var/lib/kubelet/volume-plugins
  start kube-scheduler --kubeconfig "$CONF/scheduler.kubeconfig" --leader-elect=false --secure-port 0
  start kubelet --config "$CONF/kubelet.yaml" --kubeconfig "$CONF/kubelet.kubeconfig" \
    --node-ip "$NODE_IP"
  start coredns -conf "$CONF/Corefile"
  await "node registered" kubectl get node "$NODE"
  # --conntrack-max-per-core 0: leave the machine-wide size of the conntrack table alone.
  start kube-proxy --kubeconfig "$CONF/proxy.kubeconfig" --proxy-mode iptables \
    --cluster-cidr "$POD_CIDR" --conntrack-max-per-core 0 --oom-score-adj 0

  await "controllers running" kubectl get serviceaccount/default configmap/kube-root-ca.crt
  await "node schedulable" node_is_schedulable
  await "Services routed" kubectl --server "https://$API_SERVICE_IP" --request-timeout 1s get --raw /readyz
  await "DNS answers" getent ahostsv4 kubernetes.default.svc.cluster.local
  touch "$DATA/ready"
  wait # as process 1, bash also reaps orphans while it waits
}

# ---------------------------------------------------------------- commands

# Print the start time of a live process; with the pid, it identifies the process.
started_at() { sed 's/.*) //' "/proc/$1/stat" 2>/dev/null | awk '$1 != "Z" { print $20 }'; }

# Print the pid of the `unshare` that `up` started, if that very process is still there.
launcher_pid() {
  local pid since
  [[ -f $DATA/launcher ]] && read -r pid since <"$DATA/launcher" &&
    [[ $since && $(started_at "$pid") == "$since" ]] && echo "$pid"
}

require_cluster() {
  if ! LAUNCHER=$(launcher_pid) || [[ ! -e $DATA/ready ]]; then die "not running; use: $0 up"; fi
}

cmd_up() {
  mountpoint -q /sys/fs/cgroup/memory || die "needs cgroup v1; on cgroup v2, use kind or k3s"
  [[ ! "$STATE/ $TOOLS/" =~ (^|\ )/(run|var/lib|var/log)/ ]] ||
    die "the state and tools directories must be outside /run, /var/lib and /var/log"
  if launcher_pid >/dev/null; then die "already running in $STATE"; fi
  [[ -e $STATE/.k8s-dev || -z $(ls -A "$STATE" 2>/dev/null) ]] || die "$STATE holds other files"
  cmd_down # whatever a cluster that was ended some other way left
  rm -rf "$LOGS"
  mkdir -p "$LOGS" "$PKI" "$CONF/cni" "$DATA"/var-{lib,log}
  chmod 700 "$DATA"
  touch "$STATE/.k8s-dev"
  install_packages
  write_certificates
  write_configuration
  write_base_image

  trap cmd_down EXIT # until the cluster is ready
  create_cgroups
  (
    while read -r _ dir; do echo "$BASHPID" >"$dir/cgroup.procs"; done <"$DATA/cgroups"
    cd /
    # A bare environment: no proxy settings, and nothing of the caller's reaches the daemons.
    exec env -i PATH=/usr/bin:/bin:/usr/sbin:/sbin HOME="$DATA" \
      K8S_STATE_DIR="$STATE" K8S_TOOLS_DIR="$TOOLS" \
      setsid unshare --net --mount --pid --uts --ipc --cgroup --mount-proc --kill-child \
      bash "$SELF" init
  ) </dev/null >"$LOGS/init.log" 2>&1 &
  echo "$! $(started_at $!)" >"$DATA/launcher"
  until [[ -e $DATA/ready ]]; do
    launcher_pid >/dev/null || { cat "$LOGS/init.log" >&2; die "failed to start; see $LOGS"; }
    sleep 0.2
  done
  trap - EXIT
  say "ready after ${SECONDS}s; logs are in $LOGS"
}

cmd_down() {
  [[ -e $STATE/.k8s-dev ]] || return 0
  local pid init deadline=$((SECONDS + 30))
  if pid=$(launcher_pid); then
    # With init, the kernel ends all of its PID namespace; `unshare` reaps it and exits.
    init=$(ps -o pid= --ppid "$pid") || init=$pid
    kill -KILL "${init// /}"
    for _ in {1..50}; do [[ -e /proc/$pid ]] && sleep 0.2; done
  fi
  until remove_cgroups 2>/dev/null; do # a cgroup can go once its last process has
    ((SECONDS < deadline)) || die "processes remain in the cgroups listed in $DATA/cgroups"
    sleep 0.2
  done
  rm -rf --one-file-system "$DATA"
}

# CMD keeps its pid and sees the machine's files; only its network and resolver differ. `down`
# does not end it: whoever starts one in the background has to stop it.
cmd_exec() {
  (($#)) || die "usage: $0 exec CMD..."
  require_cluster
  unset {http,https,all}_proxy {HTTP,HTTPS,ALL}_PROXY
  export KUBECONFIG=$CONF/admin.kubeconfig KUBECACHEDIR=$DATA/kubectl-cache
  # shellcheck disable=SC2016 # the inner shell expands these
  exec nsenter --target "$LAUNCHER" --net unshare --mount \
    sh -c 'mount --bind "$0" /etc/resolv.conf && exec "$@"' "$CONF/resolv.conf" "$@"
}

cmd_import() {
  [[ $# == 1 && -f $1 ]] || die "usage: $0 import IMAGE.tar"
  require_cluster
  nsenter --target "$LAUNCHER" --net --mount ctr -n k8s.io images import - <"$1"
}

case ${1:-} in
up | down | exec | import | init)
  ((EUID == 0)) || die "needs root"
  "cmd_$1" "${@:2}"
  ;;
*) die "usage: $0 up | down | exec CMD... | import IMAGE.tar" ;;
esac
