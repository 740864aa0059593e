// Command server keeps lines of text in PostgreSQL, which it finds through PGHOST and the like.
//
//	server serve        POST /notes adds a line, and GET /notes lists them all
//	server migrate N    brings the database up to schema N
package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	_ "github.com/lib/pq"
	"k8s.io/apimachinery/pkg/util/wait"
)

// Each migration can run twice, and leaves a schema that the servers of the one before can work with.
var migrations = []string{
	`CREATE TABLE IF NOT EXISTS notes (id bigserial PRIMARY KEY, text text NOT NULL)`,
	`ALTER TABLE notes ADD COLUMN IF NOT EXISTS written timestamptz NOT NULL DEFAULT now()`,
}

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(args []string) error {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	db, err := sql.Open("postgres", "connect_timeout=2")
	switch {
	case err != nil:
		return err
	case len(args) == 1 && args[0] == "serve":
		return serve(ctx, db)
	case len(args) == 2 && args[0] == "migrate":
		return migrate(ctx, db, args[1])
	}
	return errors.New("usage: server serve | server migrate N")
}

func migrate(ctx context.Context, db *sql.DB, schema string) error {
	count, err := strconv.Atoi(schema)
	if err != nil || count < 0 || count > len(migrations) {
		return fmt.Errorf("there is no schema %s", schema)
	}
	// On an install the database is still starting.
	if wait.PollUntilContextTimeout(ctx, time.Second, 5*time.Minute, true, func(ctx context.Context) (bool, error) {
		err = db.PingContext(ctx)
		return err == nil, nil
	}) != nil {
		return fmt.Errorf("reach the database: %w", err)
	}
	for _, migration := range migrations[:count] {
		if _, err := db.ExecContext(ctx, migration); err != nil {
			return err
		}
	}
	fmt.Println("the database has schema", count)
	return nil
}

func serve(ctx context.Context, db *sql.DB) error {
	routes := http.NewServeMux()
	handle := func(pattern string, answer func(*http.Request) (string, error)) {
		routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "text/plain")
			if text, err := answer(r); err != nil {
				fmt.Fprintln(os.Stderr, pattern, err)
				http.Error(w, err.Error(), http.StatusServiceUnavailable)
			} else {
				fmt.Fprintln(w, text)
			}
		})
	}
	handle("GET /ready", func(r *http.Request) (string, error) {
		_, err := db.ExecContext(r.Context(), `SELECT FROM notes LIMIT 0`)
		return "ready", err
	})
	handle("GET /notes", func(r *http.Request) (all string, err error) {
		err = db.QueryRowContext(r.Context(), `SELECT coalesce(string_agg(text, E'\n' ORDER BY id), '') FROM notes`).Scan(&all)
		return all, err
	})
	handle("POST /notes", func(r *http.Request) (string, error) {
		text, err := io.ReadAll(r.Body)
		if err == nil {
			_, err = db.ExecContext(r.Context(), `INSERT INTO notes (text) VALUES ($1)`, string(text))
		}
		return "stored", err
	})
	server := &http.Server{Addr: ":8080", Handler: http.MaxBytesHandler(routes, 1<<16), ReadHeaderTimeout: time.Minute}
	failed := make(chan error, 1)
	go func() { failed <- server.ListenAndServe() }()
	fmt.Println("listening on", server.Addr)
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		return server.Shutdown(context.Background())
	}
}
