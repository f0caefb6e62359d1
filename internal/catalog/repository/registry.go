package repository

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/loopback"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

const (
	maxManifestBytes = 4 << 20
	maxRedirects     = 10
	// maxSuggestedTags ends a listing that only serves a message.
	maxSuggestedTags = 10_000
)

// chartLayerTypes has Helm's media type, and the one it used before 3.7.
var chartLayerTypes = []string{"application/vnd.cncf.helm.chart.content.v1.tar+gzip", "application/tar+gzip"}

func (d *download) fromRegistry(ctx context.Context) (archive []byte, err error) {
	err = d.askRegistry(func(repo *remote.Repository) (err error) {
		archive, err = d.pull(ctx, repo)
		return err
	})
	return archive, err
}

// askRegistry calls ask with the chart's place in the registry, and explains its error.
func (d *download) askRegistry(ask func(*remote.Repository) error) error {
	reference := registry.Reference{Registry: d.address.Host, Repository: strings.TrimLeft(strings.TrimRight(d.address.Path, "/")+"/"+d.Name, "/")}
	if reference.Validate() != nil {
		return refusal.Invalid.Errorf("The address %s and the name %q do not make an OCI reference. "+
			"Use lower-case letters, digits, dots, dashes and underscores, and leave the chart's name and version out of the address.", d.repository(), d.Name)
	}
	repo := &remote.Repository{
		Reference: reference,
		PlainHTTP: d.PlainHTTP,
		Client: &auth.Client{
			Client:     &http.Client{Transport: withRetries(d.transport), CheckRedirect: limitRedirects},
			Header:     http.Header{"User-Agent": {userAgent}},
			Cache:      auth.NewCache(),
			Credential: auth.StaticCredential(reference.Registry, auth.Credential{Username: d.Username, Password: d.Password}),
		},
	}
	err := ask(repo)
	if lacksTLS(err) && loopback.Is(d.address) { // Nobody can listen in on loopback.
		repo.PlainHTTP = true
		err = ask(repo)
	}
	if err != nil {
		return d.explainPull(err)
	}
	return nil
}

// limitRedirects restores the client's usual limit, which is lost when oras adds a check of its own.
func limitRedirects(_ *http.Request, via []*http.Request) error {
	if len(via) >= maxRedirects {
		return fmt.Errorf("stopped after %d redirects", maxRedirects)
	}
	return nil
}

func (d *download) pull(ctx context.Context, repo *remote.Repository) ([]byte, error) {
	for _, version := range spellings(d.Version) {
		layer, err := d.chartLayer(ctx, repo, strings.ReplaceAll(version, "+", "_"))
		if errors.Is(err, errdef.ErrNotFound) {
			continue
		}
		if err != nil {
			return nil, err
		}
		if layer.Size > MaxArchiveBytes {
			return nil, d.archiveTooLarge()
		}
		// This reads no more than the layer's size, and verifies its digest.
		return content.FetchAll(ctx, repo.Blobs(), layer)
	}
	// A registry need not allow a listing.
	if versions, _ := listVersions(ctx, repo, maxSuggestedTags); len(versions) > 0 {
		return nil, d.unknownVersion(versions)
	}
	return nil, d.notInRegistry()
}

func (d *download) notInRegistry() error {
	if path.Base(d.address.Path) == d.Name {
		return refusal.Invalid.Errorf("The registry has no chart at %s/%s. The name is added to the address, so remove it from the address.", d.repository(), d.Name)
	}
	return refusal.Invalid.Errorf("The repository %s has no %s. Check the address, name and version; if the chart is private, pass username and password.",
		d.repository(), d.chart())
}

func (d *download) chartLayer(ctx context.Context, repo *remote.Repository, tag string) (ocispec.Descriptor, error) {
	descriptor, body, err := repo.FetchReference(ctx, tag)
	if err != nil {
		return ocispec.Descriptor{}, err
	}
	defer func() { _ = body.Close() }()
	if descriptor.MediaType == "text/html" {
		return ocispec.Descriptor{}, refusal.Invalid.Errorf("The address %s gave a web page, so it is not an OCI registry. "+
			"Pass the address that \"helm push\" takes, or start it with https:// for a repository that has an index.", d.repository())
	}
	notChart := refusal.Invalid.Errorf("What %s has as %s is not a Helm chart; it may be a container image. Pass the address that \"helm push\" was given.",
		d.repository(), d.chart())
	if descriptor.Size > maxManifestBytes {
		return ocispec.Descriptor{}, notChart
	}
	encoded, err := content.ReadAll(body, descriptor)
	if err != nil {
		return ocispec.Descriptor{}, err
	}
	var manifest ocispec.Manifest
	if json.Unmarshal(encoded, &manifest) != nil {
		return ocispec.Descriptor{}, notChart
	}
	for _, layer := range manifest.Layers {
		if slices.Contains(chartLayerTypes, layer.MediaType) && layer.Digest.Validate() == nil {
			return layer, nil
		}
	}
	return ocispec.Descriptor{}, notChart
}

// listVersions returns what it has read, also with an error. Past the limit, that is errTooLarge.
func listVersions(ctx context.Context, repo *remote.Repository, limit int) ([]string, error) {
	var versions []string
	err := repo.Tags(ctx, "", func(tags []string) error {
		for _, tag := range tags {
			versions = append(versions, strings.ReplaceAll(tag, "_", "+"))
		}
		if len(versions) > limit {
			return errTooLarge
		}
		return nil
	})
	return versions, err
}

func (d *download) explainPull(err error) error {
	response, answered := errors.AsType[*errcode.ErrorResponse](err)
	switch {
	case refusal.Invalid.Is(err):
		return err
	case errors.Is(err, auth.ErrBasicCredentialNotFound):
		return d.badStatus(d.address, http.StatusUnauthorized)
	case answered && response.StatusCode == http.StatusBadRequest && d.PlainHTTP:
		return refusal.Invalid.Errorf("The registry %s answered plain HTTP with status 400. If it speaks TLS, leave plainHTTP out.", d.repository())
	case answered:
		return d.badStatus(d.address, response.StatusCode)
	case errors.Is(err, content.ErrMismatchedDigest), errors.Is(err, content.ErrTrailingData):
		return d.wrongDigest()
	case errors.Is(err, errdef.ErrNotFound):
		return refusal.Invalid.Errorf("The registry %s lists %s but has lost its archive. Push the chart again.", d.repository(), d.chart())
	}
	return d.unreachable(d.address, err)
}
