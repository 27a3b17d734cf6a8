#!/usr/bin/env bash
# Usage: start.sh NAME PORT..., in a directory that certificates.sh has filled.
# Becomes that server, on loopback, with its data in the directory. It takes only TLS, unless its name says "plain".
# If EXTRA_ADDRESS is set, PostgreSQL listens there too.
set -euo pipefail
here=$(dirname "$0") name=$1 port=$2 user=tester password=test-password

start_postgres() {
  local connections=$1 as_a_user=(env)
  shift
  # PostgreSQL refuses to run as root.
  if [ "$(id -u)" = 0 ]; then as_a_user=(unshare --user --map-user=65534); fi
  echo "$password" >password
  [ -d postgres ] || "${as_a_user[@]}" initdb --pgdata=postgres --username="$user" --pwfile=password --auth=scram-sha-256 \
    --no-sync --encoding=UTF8 --no-locale >/dev/null
  echo "$connections all all all scram-sha-256" >postgres/pg_hba.conf
  exec "${as_a_user[@]}" postgres -D postgres -h "127.0.0.1${EXTRA_ADDRESS:+,$EXTRA_ADDRESS}" -k '' -p "$port" --fsync=off "$@"
}

start_mysql() {
  local options=(
    --no-defaults --user=root --datadir="$PWD/mysql" --ssl-cert="$PWD/server.pem" --ssl-key="$PWD/server.key"
    # These trade durability for a quick start.
    --innodb-doublewrite=OFF --innodb-flush-method=nosync --innodb-redo-log-capacity=32M --innodb-use-native-aio=OFF
    --performance-schema=OFF --skip-log-bin
  )
  printf '%s;\n' 'create database test' "create user $user identified by '$password'" "grant all on *.* to $user" >init.sql
  mysqld "${options[@]}" --initialize-insecure --init-file="$PWD/init.sql" --log-error-verbosity=1
  exec mysqld "${options[@]}" --bind-address=127.0.0.1 --port="$port" --socket= --mysqlx=OFF --skip-name-resolve \
    --require-secure-transport=ON
}

start_mongodb() {
  mkdir mongodb
  cat server.pem server.key >server-and-key.pem
  node "$here/mongodb-user.mjs" "$port" "$user" "$password" &
  # Its log would bury a test's failure, so only errors are kept.
  exec mongod --dbpath mongodb --bind_ip 127.0.0.1 --port "$port" --nounixsocket --auth --tlsMode requireTLS \
    --tlsCertificateKeyFile server-and-key.pem --tlsCAFile ca.pem --tlsAllowConnectionsWithoutCertificates \
    --setParameter diagnosticDataCollectionEnabled=false > >(grep --line-buffered '"s":"[EF]"')
}

start_s3() {
  mkdir -p s3/bucket s3-certificates
  cp server.pem s3-certificates/public.crt
  cp server.key s3-certificates/private.key
  HOME=$PWD MINIO_ROOT_USER=$user MINIO_ROOT_PASSWORD=$password MINIO_UPDATE=off MINIO_BROWSER=off \
    exec minio server --certs-dir s3-certificates --address "127.0.0.1:$port" s3
}

redis=(redis-server --bind 127.0.0.1 --save '' --requirepass "$password")
case $name in
  postgres) start_postgres hostssl --ssl=on --ssl_cert_file=../server.pem --ssl_key_file=../server.key ;;
  plain-postgres) start_postgres host ;;
  redis) exec "${redis[@]}" --port 0 --tls-port "$port" --tls-cert-file server.pem --tls-key-file server.key --tls-auth-clients no ;;
  plain-redis) exec "${redis[@]}" --port "$port" ;;
  mysql | mongodb | s3) "start_$name" ;;
  smtp) exec node "$here/smtp.mjs" "$port" "$user" "$password" ;;
  https) exec node "$here/https.mjs" "$port" "$3" ;;
  *) echo "start.sh knows no server named $name" >&2 && exit 1 ;;
esac
