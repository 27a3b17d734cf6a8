#!/usr/bin/env bash
# Usage: broker.sh NAME ADDRESS PORT..., in a directory that certificates.sh has filled.
# Becomes that broker, with its data in the directory.
set -euo pipefail
name=$1 address=$2 port=$3 user=tester password=test-password
shift 3

# The further ports are for TLS, and for Erlang's port mapper and distribution.
start_rabbitmq() {
  cat >rabbitmq.conf <<END
listeners.tcp.1 = $address:$port
listeners.ssl.1 = $address:$1
ssl_options.cacertfile = $PWD/ca.pem
ssl_options.certfile = $PWD/server.pem
ssl_options.keyfile = $PWD/server.key
distribution.listener.interface = 127.0.0.1
default_user = $user
default_pass = $password
max_message_size = 524288
log.console = true
log.file = false
END
  echo '[].' >plugins
  # Erlang would otherwise leave a port mapper behind, listening on every address. This one is the broker's child.
  epmd -address 127.0.0.1 -port "$2" &
  # RUNNING_UNDER_SYSTEMD has the script become the broker. The flags keep idle schedulers from spinning.
  HOME=$PWD ERL_EPMD_PORT=$2 ERL_EPMD_ADDRESS=127.0.0.1 RABBITMQ_DIST_PORT=$3 RABBITMQ_NODENAME=rabbit@localhost \
    RABBITMQ_CONFIG_FILE=$PWD/rabbitmq.conf RABBITMQ_ENABLED_PLUGINS_FILE=$PWD/plugins RABBITMQ_LOG_BASE=$PWD \
    RABBITMQ_MNESIA_BASE=$PWD/rabbitmq RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS='+sbwt none +sbwtdcpu none +sbwtdio none' \
    RUNNING_UNDER_SYSTEMD=true exec rabbitmq-server
}

nats=(nats-server --addr "$address" --port "$port" --jetstream --store_dir nats)
case $name in
  nats) exec "${nats[@]}" --user "$user" --pass "$password" ;;
  open-nats) exec "${nats[@]}" ;;
  tls-nats) exec "${nats[@]}" --auth "$password" --tlsverify --tlscacert ca.pem --tlscert server.pem --tlskey server.key ;;
  rabbitmq) start_rabbitmq "$@" ;;
  *) echo "broker.sh knows no broker named $name" >&2 && exit 1 ;;
esac
