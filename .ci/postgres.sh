# shellcheck shell=bash
# Sourced: starts a throwaway PostgreSQL on loopback until the shell exits, and sets CI_POSTGRES_URL.

postgres_dir=$(mktemp -d)
postgres_user=()
# PostgreSQL refuses to run as root.
if [ "$(id -u)" = 0 ]; then
  chown 65534:65534 "$postgres_dir"
  postgres_user=(setpriv --reuid=65534 --regid=65534 --clear-groups)
fi
postgres_ctl() { (cd "$postgres_dir" && "${postgres_user[@]}" pg_ctl --silent --wait --pgdata data "$@"); }
trap 'postgres_ctl stop --mode immediate || true; rm -rf "$postgres_dir"' EXIT

postgres_ctl init --options '--username postgres --auth trust --encoding UTF8 --no-locale --no-sync'
for postgres_port in $(seq 15432 15441); do
  if postgres_ctl start --log log --options "-p $postgres_port -c listen_addresses=127.0.0.1 -c max_connections=300 -k ''"; then
    export CI_POSTGRES_URL=postgres://postgres@127.0.0.1:$postgres_port/postgres
    return
  fi
done
cat "$postgres_dir/log"
return 1
