package postgres

import (
	"errors"
	"io"
	"net"
	"net/url"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// NoRow reports whether a query that returns one row found none.
func NoRow(err error) bool { return errors.Is(err, pgx.ErrNoRows) }

// Violates reports whether err is a breach of the named constraint.
func Violates(err error, constraint string) bool {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	return ok && failure.ConstraintName == constraint
}

// Unavailable reports whether err means that the database is away or read-only, so that trying again later may work.
func Unavailable(err error) bool {
	if _, ok := errors.AsType[*pgconn.ConnectError](err); ok || ReadOnly(err) {
		return true
	}
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		// Connection faults, exhausted resources, and shutdowns.
		return strings.HasPrefix(failure.Code, "08") || strings.HasPrefix(failure.Code, "53") || strings.HasPrefix(failure.Code, "57P")
	}
	// A deadline, or an HTTP client's error, may be any work's. Code that bounds a query alone reports ErrSilent.
	if _, overHTTP := errors.AsType[*url.Error](err); overHTTP {
		return false
	}
	_, broken := errors.AsType[*net.OpError](err)
	return broken || errors.Is(err, ErrSilent) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, pgconn.ErrConnClosed)
}
