package store

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"path"
	"strings"
)

const (
	maxUnpackedBytes = 32 << 20
	maxSubchartDepth = 10
)

var errUnpackedTooLarge = fmt.Errorf("is over the limit of %d MiB unpacked, with its subcharts, or nests them over %d deep", maxUnpackedBytes>>20, maxSubchartDepth)

// checkUnpackedSize keeps nothing in memory. Helm's own limit starts anew in each packed subchart, so it bounds nothing.
// What cannot be read is left for Helm's loader to name.
func checkUnpackedSize(archive []byte) error {
	left := int64(maxUnpackedBytes)
	if !fits(bytes.NewReader(archive), &left, maxSubchartDepth) {
		return errUnpackedTooLarge
	}
	return nil
}

func fits(packed io.Reader, left *int64, depth int) bool {
	const headerBytes = 512
	unzipped, err := gzip.NewReader(packed)
	if err != nil {
		return true
	}
	files := tar.NewReader(unzipped)
	for {
		file, err := files.Next()
		if err != nil {
			return true
		}
		if *left -= headerBytes + min(file.Size, maxUnpackedBytes); *left < 0 {
			return false
		}
		isSubchart := path.Ext(path.Clean(strings.ReplaceAll(file.Name, `\`, "/"))) == ".tgz"
		if isSubchart && (depth == 0 || !fits(files, left, depth-1)) {
			return false
		}
	}
}
