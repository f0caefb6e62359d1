// Package backup copies the console's database to a file and back, with PostgreSQL's own programs.
package backup

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/embedded"
)

// Database says where the data is, and where PostgreSQL's programs may be.
type Database struct{ URL, BinDir string }

// Dump writes a consistent copy of the database, in pg_dump's custom format.
func (d Database) Dump(ctx context.Context, to io.Writer) error {
	major, tables, err := d.inspect(ctx)
	if err != nil {
		return err
	}
	if tables == 0 {
		return errors.New("the database is empty, so it is not the console's")
	}
	// The runners would be most of the file, and a console stores its own again when it starts.
	return d.run(ctx, major, nil, to, "pg_dump", "--format=custom", "--exclude-table-data=runner", "--exclude-table-data=runner_chunk")
}

// Restore fills an empty database, wholly or not at all.
func (d Database) Restore(ctx context.Context, from io.Reader) error {
	major, tables, err := d.inspect(ctx)
	if err != nil {
		return err
	}
	if tables > 0 {
		return errors.New("the database has tables already, and a restore never overwrites: restore into a new database or data folder")
	}
	// Listing the contents reads the start of the dump, which the restore needs again.
	var start, contents bytes.Buffer
	if err := d.run(ctx, major, io.TeeReader(from, &start), &contents, "pg_restore", "--list"); err != nil {
		return err
	}
	list, err := os.CreateTemp("", "console-restore-")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(list.Name()) }()
	_, err = list.Write(searchEntries.ReplaceAll(contents.Bytes(), nil))
	if err := errors.Join(err, list.Close()); err != nil {
		return err
	}
	return d.run(ctx, major, io.MultiReader(&start, from), io.Discard, "pg_restore",
		"--single-transaction", "--no-owner", "--no-privileges", "--use-list="+list.Name())
}

// searchEntries matches the search's extension and index in a dump's contents. They are not restored, since this server
// may lack the extension or forbid it. Where it can, the console makes them when it starts.
var searchEntries = regexp.MustCompile(
	`(?m)^.* (EXTENSION (- )?` + postgres.SearchExtension + `|INDEX .+ ` + postgres.SearchIndex + `)( .*)?$`)

func (d Database) connect(ctx context.Context) (*pgx.Conn, error) {
	config, err := pgxpool.ParseConfig(d.URL)
	if err != nil {
		// The parser's own error may quote the password.
		return nil, errors.New("the database URL is not valid")
	}
	// There may be a pooler in between.
	config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeSimpleProtocol
	conn, err := pgx.ConnectConfig(ctx, config.ConnConfig)
	if err != nil {
		return nil, fmt.Errorf("reach the database: %w", err)
	}
	return conn, nil
}

func (d Database) inspect(ctx context.Context) (major, tables int, err error) {
	conn, err := d.connect(ctx)
	if err != nil {
		return 0, 0, err
	}
	defer func() { _ = conn.Close(ctx) }()
	const query = "SELECT current_setting('server_version_num')::int / 10000, count(*) FROM pg_tables WHERE schemaname = current_schema()"
	if err := conn.QueryRow(ctx, query).Scan(&major, &tables); err != nil {
		return 0, 0, fmt.Errorf("look at the database: %w", err)
	}
	return major, tables, nil
}

func (d Database) run(ctx context.Context, major int, in io.Reader, out io.Writer, name string, arguments ...string) error {
	program, err := embedded.Program(ctx, d.BinDir, major, name)
	if err != nil {
		return err
	}
	address, password, err := forLibpq(d.URL)
	if err != nil {
		return err
	}
	if !slices.Contains(arguments, asScript) {
		arguments = append(arguments, "--no-password", "--dbname="+address)
	}
	var problems bytes.Buffer
	cmd := exec.CommandContext(ctx, program, arguments...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = in, out, &problems
	if password != "" {
		cmd.Env = append(os.Environ(), "PGPASSWORD="+password)
	}
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s failed (%w): %s", name, err, strings.TrimSpace(problems.String()))
	}
	return nil
}

// forLibpq takes the password out of an address, since every user can read a program's arguments, and the options that only pgx has.
func forLibpq(address string) (without, password string, err error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme == "" {
		return "", "", errors.New("a backup needs the database's address as a postgres:// URL")
	}
	query := parsed.Query()
	password, given := parsed.User.Password()
	if given {
		parsed.User = url.User(parsed.User.Username())
	}
	password = cmp.Or(query.Get("password"), password)
	maps.DeleteFunc(query, func(name string, _ []string) bool {
		return name == "password" || name == "default_query_exec_mode" || strings.HasPrefix(name, "pool_") || strings.HasSuffix(name, "_cache_capacity")
	})
	// libpq does not read + as a space.
	parsed.RawQuery = strings.ReplaceAll(query.Encode(), "+", "%20")
	return parsed.String(), password, nil
}
