package repository

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"net/url"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

// maxIndexBytes leaves room above the largest public indexes, which run to a few tens of megabytes.
const maxIndexBytes = 64 << 20

// index is the part of index.yaml that a download needs.
type index struct {
	Entries map[string][]indexEntry `json:"entries" yaml:"entries"`
}

type indexEntry struct {
	Version string   `json:"version" yaml:"version"`
	Digest  string   `json:"digest" yaml:"digest"`
	URLs    []string `json:"urls" yaml:"urls"`
}

func (d *download) fromIndex(ctx context.Context) ([]byte, error) {
	listing, err := d.readIndex(ctx)
	if err != nil {
		return nil, err
	}
	entry, err := d.findEntry(listing)
	if err != nil {
		return nil, err
	}
	archive, err := d.readArchive(ctx, entry)
	if err != nil {
		return nil, err
	}
	// Without the magic it is a page of some kind, for which Fetch has a better message.
	if entry.Digest != "" && bytes.HasPrefix(archive, gzipMagic) {
		sum := sha256.Sum256(archive)
		if !strings.EqualFold(strings.TrimPrefix(entry.Digest, "sha256:"), hex.EncodeToString(sum[:])) {
			return nil, d.wrongDigest()
		}
	}
	return archive, nil
}

func (d *download) readIndex(ctx context.Context) (index, error) {
	body, err := d.get(ctx, d.address.JoinPath("index.yaml"), maxIndexBytes)
	switch {
	case errors.Is(err, errMissing) && path.Base(d.address.Path) == "index.yaml":
		return index{}, refusal.Invalid.Errorf("The address %s names the index, not the repository. Remove /index.yaml from it.", d.repository())
	case errors.Is(err, errMissing):
		return index{}, refusal.Invalid.Errorf("There is no index.yaml at %s (HTTP 404). Pass the address that \"helm repo add\" takes, "+
			"or start it with oci:// for a registry; if the repository is private, pass username and password.", d.repository())
	case errors.Is(err, errTooLarge):
		return index{}, refusal.Invalid.Errorf("The index of %s is over the limit of %d MiB. Copy the chart to a smaller repository or an OCI registry.",
			d.repository(), maxIndexBytes>>20)
	case err != nil:
		return index{}, err
	}
	if bytes.HasPrefix(bytes.TrimLeft(body, "\uFEFF \t\r\n"), []byte("<")) {
		return index{}, refusal.Invalid.Errorf("The address %s gave a web page in place of index.yaml. "+
			"Pass the address that \"helm repo add\" takes; if the page is a login, pass username and password.", d.repository())
	}
	unmarshal := yaml.Unmarshal
	if json.Valid(body) { // As from "helm repo index --json". YAML lacks some of JSON's escapes.
		unmarshal = json.Unmarshal
	}
	var listing index
	if err := unmarshal(body, &listing); err != nil || listing.Entries == nil {
		return index{}, refusal.Invalid.Errorf("The index.yaml of %s is not a Helm repository index. Check the address, or rebuild the index with \"helm repo index\".",
			d.repository())
	}
	return listing, nil
}

func (d *download) findEntry(listing index) (indexEntry, error) {
	versions, err := d.indexVersions(listing)
	if err != nil {
		return indexEntry{}, err
	}
	for _, version := range spellings(d.Version) {
		if i := slices.Index(versions, version); i >= 0 {
			return listing.Entries[d.Name][i], nil
		}
	}
	return indexEntry{}, d.unknownVersion(versions)
}

func (d *download) readArchive(ctx context.Context, entry indexEntry) ([]byte, error) {
	file := d.locate(entry)
	if file == nil {
		return nil, refusal.Invalid.Errorf("The index of %s has no usable URL for %s. Rebuild the index with \"helm repo index\".", d.repository(), d.chart())
	}
	if file.Scheme == "oci" {
		return d.fromLinkedRegistry(ctx, file, entry.Version)
	}
	archive, err := d.get(ctx, file, MaxArchiveBytes)
	switch {
	case errors.Is(err, errMissing):
		return nil, refusal.Invalid.Errorf("The index lists %s at %s, but nothing is there (HTTP 404). Upload the chart again, or pick another version.",
			d.chart(), redact(file))
	case errors.Is(err, errTooLarge):
		return nil, d.archiveTooLarge()
	}
	return archive, err
}

// locate returns the entry's first usable URL, made absolute, or nil.
func (d *download) locate(entry indexEntry) *url.URL {
	for _, link := range entry.URLs {
		reference, err := url.Parse(link)
		if err != nil || link == "" {
			continue
		}
		file := d.address.JoinPath("index.yaml").ResolveReference(reference)
		if reference.Host == "" && reference.RawQuery == "" {
			file.RawQuery = d.address.RawQuery // As Helm does, for repositories that take a token there.
		}
		if file.Host != "" && slices.Contains([]string{"https", "http", "oci"}, file.Scheme) {
			return file
		}
	}
	return nil
}

// fromLinkedRegistry follows an entry such as oci://host/path/name:tag. That is another origin, so it gets no credentials.
func (d *download) fromLinkedRegistry(ctx context.Context, link *url.URL, version string) ([]byte, error) {
	name, tag, _ := strings.Cut(path.Base(link.Path), ":")
	linked := &download{
		Source:    Source{Name: name, Version: cmp.Or(tag, version), PlainHTTP: d.PlainHTTP},
		address:   &url.URL{Scheme: "oci", Host: link.Host, Path: path.Dir(link.Path)},
		transport: d.transport,
		trusted:   d.trusted,
	}
	archive, err := linked.fromRegistry(ctx)
	if err != nil {
		return nil, refusal.Invalid.Errorf("The index leads to the registry %s, which was asked without credentials. "+
			"Pass that address as the repository if it needs them. %s", linked.repository(), err)
	}
	return archive, nil
}
