package postgres

import (
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"
)

// Metrics describe the pool.
func (d *DB) Metrics() []prometheus.Collector {
	gauge := func(name, help string, read func(*pgxpool.Stat) int32) prometheus.Collector {
		return prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 { return float64(read(d.Pool.Stat())) })
	}
	counter := func(name, help string, read func(*pgxpool.Stat) float64) prometheus.Collector {
		return prometheus.NewCounterFunc(prometheus.CounterOpts{Name: name, Help: help}, func() float64 { return read(d.Pool.Stat()) })
	}
	return []prometheus.Collector{
		gauge("console_db_pool_connections_max", "Connections that the pool may open.", (*pgxpool.Stat).MaxConns),
		gauge("console_db_pool_connections_in_use", "Connections that are at work.", (*pgxpool.Stat).AcquiredConns),
		gauge("console_db_pool_connections_idle", "Connections that are open and free.", (*pgxpool.Stat).IdleConns),
		counter("console_db_pool_acquires_total", "Times that a connection was taken.", func(pool *pgxpool.Stat) float64 { return float64(pool.AcquireCount()) }),
		counter("console_db_pool_wait_seconds_total", "Time spent waiting for a connection.", func(pool *pgxpool.Stat) float64 { return pool.EmptyAcquireWaitTime().Seconds() }),
	}
}
