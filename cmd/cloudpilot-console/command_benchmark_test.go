package main

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
)

const (
	// runAsBareServer makes the test binary the server that commands are compared with. It holds the size of the body.
	runAsBareServer = "RUN_AS_BARE_SERVER"

	// slowestCommands is the least share of the bare server's rate, at boundedAt connections.
	slowestCommands = 0.4
	boundedAt       = 16
	requestsPerTurn = 2000
)

// serveBare is the least that a server can do for a command: no key, log, metrics, token or text.
func serveBare(size string) error {
	length, err := strconv.Atoi(size)
	if err != nil {
		return err
	}
	pool, err := pgxpool.New(context.Background(), os.Getenv("CONSOLE_DATABASE_URL"))
	if err != nil {
		return err
	}
	router, body := chi.NewRouter(), bytes.Repeat([]byte("x"), length)
	router.Get(api.BasePath+"/rebalance/clusters/{id}/sh", func(w http.ResponseWriter, r *http.Request) {
		var settings []byte
		if err := pool.QueryRow(r.Context(), "SELECT settings FROM cluster WHERE id = $1", chi.URLParam(r, "id")).Scan(&settings); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(body)
	})
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	fmt.Printf("cloudpilot-console is at http://%s\nNext, measure it.\n", listener.Addr())
	return http.Serve(listener, router)
}

// BenchmarkCommands loads the console and a bare server in turns, each a process of its own on the same database.
func BenchmarkCommands(b *testing.B) {
	f := startFleet(b, 1000)
	size := len(f.call(200, f.key, "GET", f.commandPath(0), ""))
	bare := start(b, runAsBareServer+"="+strconv.Itoa(size), "CONSOLE_DATABASE_URL="+f.databaseURL)
	for _, connections := range []int{1, boundedAt, 64} {
		b.Run(fmt.Sprint("connections=", connections), func(b *testing.B) {
			loadConsole, loadBare := f.commandLoad(b, f.url, connections), f.commandLoad(b, bare.url, connections)
			loadConsole()
			loadBare()

			var ours, theirs time.Duration
			for b.Loop() {
				ours += loadConsole()
				theirs += loadBare()
			}

			requests, ratio := float64(b.N*requestsPerTurn), theirs.Seconds()/ours.Seconds()
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(size), "bytes")
			b.ReportMetric(requests/ours.Seconds(), "commands/s")
			b.ReportMetric(requests/theirs.Seconds(), "bare/s")
			b.ReportMetric(ratio, "ratio")
			b.ReportMetric(f.peakMegabytes(b), "MB")
			if connections == boundedAt {
				require.GreaterOrEqual(b, ratio, slowestCommands, "%.0f commands/s against %.0f", requests/ours.Seconds(), requests/theirs.Seconds())
			}
		})
	}
}

// commandLoad returns a function that times one turn of requests for random clusters. It writes to the sockets itself:
// the client shares the machine, so the work of an http.Client would bring the ratio closer to 1.
func (f *fleet) commandLoad(b *testing.B, server string, connections int) func() time.Duration {
	b.Helper()
	requests := make([][]byte, len(f.ids))
	for i := range requests {
		requests[i] = fmt.Appendf(nil, "GET %s HTTP/1.1\r\nHost: console\r\nX-API-KEY: %s\r\n\r\n", api.BasePath+f.commandPath(i), f.key)
	}
	var left atomic.Int64
	var clients []func() error
	for seed := range uint64(connections) {
		conn, err := new(net.Dialer).DialContext(b.Context(), "tcp", strings.TrimPrefix(server, "http://"))
		require.NoError(b, err)
		b.Cleanup(func() { _ = conn.Close() })
		replies, random := bufio.NewReaderSize(conn, 16<<10), rand.New(rand.NewPCG(seed, seed))
		clients = append(clients, func() error {
			for left.Add(-1) >= 0 {
				if err := exchange(conn, requests[random.IntN(len(requests))], replies); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return func() time.Duration {
		left.Store(requestsPerTurn)
		var group errgroup.Group
		began := time.Now()
		for _, client := range clients {
			group.Go(client)
		}
		require.NoError(b, group.Wait())
		return time.Since(began)
	}
}

func exchange(conn net.Conn, request []byte, replies *bufio.Reader) error {
	if _, err := conn.Write(request); err != nil {
		return err
	}
	reply, err := http.ReadResponse(replies, nil)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return fmt.Errorf("the reply is %s", reply.Status)
	}
	_, err = io.Copy(io.Discard, reply.Body)
	return err
}
