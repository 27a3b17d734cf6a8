// Usage: drivers ADDRESS:PORT
//
// The tests run this both as a function and natively.
package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"database/sql"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v4/pgxpool"
	"github.com/lib/pq"
	"gopkg.in/redis.v5"
)

// The settings of the servers are as support::Backends describes them.
type settings struct {
	Case, Unique, Host, User, Password, CA string
	Ports                                  map[string]int
}

var cases = map[string]func(context.Context, settings) (any, error){
	"pgx": usePgx, "pq": usePq, "mysql": useMySQL, "redis": useRedis, "kept pool": useKeptPool,
}

func main() {
	log.Fatal(http.ListenAndServe(os.Args[1], http.HandlerFunc(Handler)))
}

func Handler(w http.ResponseWriter, r *http.Request) {
	var s settings
	json.NewDecoder(r.Body).Decode(&s)
	if returned, err := cases[s.Case](r.Context(), s); err != nil {
		json.NewEncoder(w).Encode(map[string]any{"error": err.Error()})
	} else {
		json.NewEncoder(w).Encode(map[string]any{"returned": returned})
	}
}

func (s settings) address(server string) string {
	return fmt.Sprint(s.Host, ":", s.Ports[server])
}

func (s settings) tls() *tls.Config {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(s.CA))
	return &tls.Config{RootCAs: roots, ServerName: s.Host}
}

func usePgx(ctx context.Context, s settings) (any, error) {
	config, err := pgxpool.ParseConfig(fmt.Sprintf("postgres://%s:%s@%s/postgres?sslmode=verify-full", s.User, s.Password, s.address("postgres")))
	if err != nil {
		return nil, err
	}
	config.ConnConfig.TLSConfig = s.tls()
	pool, err := pgxpool.ConnectConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	defer pool.Close()
	var text string
	var length int
	var isEncrypted bool
	query := "SELECT upper($1::text), length($2::bytea), ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()"
	if err := pool.QueryRow(ctx, query, "abc", make([]byte, 1<<20)).Scan(&text, &length, &isEncrypted); err != nil {
		return nil, err
	}
	_, refused := pool.Exec(ctx, "SELECT 1 / 0")
	impatient, cancel := context.WithTimeout(ctx, 50*time.Millisecond)
	defer cancel()
	_, interrupted := pool.Exec(impatient, "SELECT pg_sleep(600)")
	return []any{text, length, isEncrypted, fmt.Sprint(refused), interrupted != nil}, pool.Ping(ctx)
}

func usePq(ctx context.Context, s settings) (any, error) {
	roots := filepath.Join(os.TempDir(), s.Unique+".pem")
	if err := os.WriteFile(roots, []byte(s.CA), 0o600); err != nil {
		return nil, err
	}
	defer os.Remove(roots)
	url := fmt.Sprintf("postgres://%s:%s@%s/postgres?sslmode=verify-full&sslrootcert=%s", s.User, s.Password, s.address("postgres"), roots)
	database, err := sql.Open("postgres", url)
	if err != nil {
		return nil, err
	}
	defer database.Close()
	var words []string
	var length int
	query := "SELECT $1::text[] || upper('b'), length($2::bytea)"
	if err := database.QueryRowContext(ctx, query, pq.Array([]string{"é"}), make([]byte, 1<<20)).Scan(pq.Array(&words), &length); err != nil {
		return nil, err
	}
	_, refused := database.ExecContext(ctx, "SELECT 1 / 0")
	impatient, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	_, interrupted := database.ExecContext(impatient, "SELECT pg_sleep(600)")
	return []any{words, length, fmt.Sprint(refused), interrupted != nil}, nil
}

func (s settings) openMySQL() (*sql.DB, error) {
	mysql.RegisterTLSConfig(s.Unique, s.tls())
	return sql.Open("mysql", fmt.Sprintf("%s:%s@tcp(%s)/test?tls=%s", s.User, s.Password, s.address("mysql"), s.Unique))
}

func useMySQL(ctx context.Context, s settings) (any, error) {
	database, err := s.openMySQL()
	if err != nil {
		return nil, err
	}
	defer database.Close()
	if _, err := database.ExecContext(ctx, "CREATE TABLE "+s.Unique+" (id INT PRIMARY KEY, note LONGTEXT)"); err != nil {
		return nil, err
	}
	if _, err := database.ExecContext(ctx, "INSERT INTO "+s.Unique+" VALUES (1, ?), (2, ?)", "é", strings.Repeat("x", 1<<20)); err != nil {
		return nil, err
	}
	var short, long string
	err = database.QueryRowContext(ctx, "SELECT MIN(note), MAX(note) FROM "+s.Unique).Scan(&short, &long)
	return []any{short, len(long)}, err
}

var keptPool *sql.DB

// useKeptPool returns the server's number for the connection.
func useKeptPool(ctx context.Context, s settings) (id any, err error) {
	if keptPool == nil {
		keptPool, _ = s.openMySQL()
	}
	var number int
	err = keptPool.QueryRowContext(ctx, "SELECT CONNECTION_ID()").Scan(&number)
	return number, err
}

func useRedis(_ context.Context, s settings) (any, error) {
	client := redis.NewClient(&redis.Options{Addr: s.address("redis"), Password: s.Password, TLSConfig: s.tls(), ReadTimeout: time.Minute})
	defer client.Close()
	if err := client.Set(s.Unique, 41, time.Minute).Err(); err != nil {
		return nil, err
	}
	subscription, err := client.Subscribe(s.Unique)
	if err != nil {
		return nil, err
	}
	defer subscription.Close()
	if _, err := subscription.Receive(); err != nil {
		return nil, err
	}
	go client.Publish(s.Unique, "é")
	message, err := subscription.ReceiveMessage()
	if err != nil {
		return nil, err
	}
	return []any{client.Incr(s.Unique).Val(), message.Payload, client.Get("absent").Err() == redis.Nil}, nil
}
