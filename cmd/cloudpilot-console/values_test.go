package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestValuesVerbs(t *testing.T) {
	t.Parallel()
	u, _, _ := connect(t)
	const misspelt = "\uFEFF# Ours.\r\nreplcas: 2\r\n"
	u.write("na.yaml", misspelt)
	require.Regexp(t, `^na.yaml:2:1: warning: .*replicas.*\n$`, u.run(0, "na-values check prod na.yaml"))
	u.run(1, "na-values check prod na.yaml --strict")
	u.run(0, "na-values save prod na.yaml", "revision 1")
	require.Equal(t, misspelt, u.run(0, "na-values get prod"))
	require.Regexp(t, `^<saved naValues>:2:1: `, u.piping("{}").run(0, "wa-values check prod --strict"))

	const twice = "a: 1\na: 2\n"
	require.Regexp(t, `(?m)^<stdin>:2:1: error: `, u.piping(twice).run(1, "wa-values save prod", "nothing was saved"))
	u.piping(twice).run(0, "wa-values save prod --force --base-revision 1", "revision 2")
	require.Equal(t, twice, u.run(0, "wa-values get prod"))

	u.write("wide.yaml", "\xff\xfea\x00")
	u.run(1, "na-values check prod wide.yaml", "wide.yaml is UTF-16")
	u.run(1, "settings set prod --na-values wide.yaml", "wide.yaml is UTF-16")
	u.write("huge.yaml", strings.Repeat("#", 3<<20))
	u.run(1, "na-values save prod huge.yaml", "huge.yaml is over the limit")

	u.run(2, "settings set prod --na-values -", "--unset na-values")
	u.write("both.yaml", "# Ours.\nreplcas: 3\n")
	require.Regexp(t, `^both.yaml:2:1: `, u.run(0, "settings set prod --na-values both.yaml --unset wa-values"))
	require.Equal(t, "naValues: |\n  # Ours.\n  replcas: 3\nrevision: 3\n", u.run(0, "settings get prod"))
}
