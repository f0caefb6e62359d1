package repository

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"

	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/errcode"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

// maxTags leaves room for a registry that also has a tag for each commit, and one for each signature.
const maxTags = 200_000

// Versions lists what a repository has of the source's chart, in no order. A registry's tags need not all be
// versions. Its errors are like those of Fetch.
func Versions(ctx context.Context, source Source) ([]string, error) {
	source.Version = ""
	d, err := newDownload(source)
	if err != nil {
		return nil, err
	}
	defer d.transport.CloseIdleConnections()
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	if d.address.Scheme == "oci" {
		return d.registryVersions(ctx)
	}
	listing, err := d.readIndex(ctx)
	if err != nil {
		return nil, err
	}
	return d.indexVersions(listing)
}

func (d *download) indexVersions(listing index) ([]string, error) {
	entries, ok := listing.Entries[d.Name]
	if !ok {
		return nil, d.unknownChart(slices.Collect(maps.Keys(listing.Entries)))
	}
	versions := make([]string, len(entries))
	for i, entry := range entries {
		versions[i] = entry.Version
	}
	return versions, nil
}

func (d *download) registryVersions(ctx context.Context) (versions []string, err error) {
	err = d.askRegistry(func(repo *remote.Repository) (err error) {
		versions, err = listVersions(ctx, repo, maxTags)
		if response, ok := errors.AsType[*errcode.ErrorResponse](err); ok && response.StatusCode == http.StatusNotFound {
			return d.notInRegistry()
		} else if errors.Is(err, errTooLarge) {
			return refusal.Invalid.Errorf("The registry %s has over %d tags for %s. Publish its versions one by one.",
				d.repository(), maxTags, d.chart())
		}
		return err
	})
	return versions, err
}
