package agent

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestOnlyPagesThatTheFileCanRestoreAreReleased(t *testing.T) {
	t.Parallel()
	require.Equal(t, []addresses{{0x1000, 0x2000}, {0x2000, 0x3000}}, unchangedFilePages(`
1000-2000 r-xp 00000000 fe:01 7 /usr/bin/program
Anonymous:             0 kB
2000-3000 r--p 00001000 fe:01 7 /usr/bin/program
Rss:                   4 kB
Anonymous:             0 kB
3000-4000 r--p 00002000 fe:01 7 /usr/bin/program
Anonymous:             4 kB
4000-5000 rw-p 00003000 fe:01 7 /usr/bin/program
Anonymous:             0 kB
5000-6000 r--p 00000000 00:00 0
Anonymous:             0 kB
6000-7000 r-xp 00000000 00:00 0 [vdso]
Anonymous:             0 kB
`))
}
