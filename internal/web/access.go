package web

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/paging"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

// clusterField takes a name too. Links to the audit log that people have kept use this word.
const clusterField = "clusterID"

// clusterNames holds the clusters that a page's rows are about.
type clusterNames map[uuid.UUID]cluster.Named

// Of returns a cluster. One of which nothing is known has its ID for a name.
func (c clusterNames) Of(id uuid.UUID) cluster.Named {
	return cmp.Or(c[id], cluster.Named{ID: id, Name: id.String()})
}

func namesIn[Row any](v *visit, rows []Row, clusterOf func(Row) *uuid.UUID) (clusterNames, error) {
	var ids []uuid.UUID
	for _, row := range rows {
		if id := clusterOf(row); id != nil {
			ids = append(ids, *id)
		}
	}
	return v.Clusters.Names(v.ctx, v.Actor, ids)
}

type keysView struct {
	paging.Page[auth.Key]
	Clusters clusterNames
	// Made is the key that the posted form made, now or when it was sent before.
	Made *auth.Made
	// Token lets the form make one key, however often it is sent.
	Token string
}

func keysPage(v *visit) error { return v.renderKeys(nil) }

func (v *visit) renderKeys(made *auth.Made) error {
	keys, err := v.Keys.List(v.ctx, v.Actor, v.pageRequest("cursor", 50))
	if err != nil {
		return err
	}
	names, err := namesIn(v, keys.Items, func(key auth.Key) *uuid.UUID { return key.ClusterID })
	if err != nil {
		return err
	}
	return v.render("keys", keysView{Page: keys, Clusters: names, Made: made, Token: rand.Text()})
}

func createKey(v *visit) error {
	made, err := v.makeKey()
	if v.refused(err) {
		return keysPage(v)
	} else if err != nil {
		return err
	}
	clear(v.r.Form) // The form starts empty again.
	return v.renderKeys(&made)
}

func (v *visit) makeKey() (made auth.Made, err error) {
	wanted := auth.NewKey{Name: v.Field("name"), Role: auth.Role(v.Field("role")), Owner: v.Field("owner")}
	if wanted.Selector, err = v.selector(); err != nil {
		return auth.Made{}, err
	}
	if wanted.ClusterID, err = v.clusterOfKey(); err != nil {
		return auth.Made{}, err
	}
	if day := v.Field("expires"); day != "" {
		start, err := time.Parse(time.DateOnly, day)
		if err != nil {
			return auth.Made{}, refusal.Invalid.Errorf("The last day must be a date such as 2030-01-31.")
		}
		wanted.ExpiresAt = new(start.AddDate(0, 0, 1))
	}
	form := auth.Form{Token: v.Field("token"), LoginToken: v.cookie(loginCookie)}
	return v.Keys.CreateOnce(v.ctx, v.Actor, wanted, form)
}

// clusterOfKey returns the cluster that the form limits its key to, or nil.
func (v *visit) clusterOfKey() (*uuid.UUID, error) {
	given := v.Field(clusterField)
	if given == "" {
		return nil, nil
	}
	found, err := v.Clusters.Find(v.ctx, v.Actor, given)
	if err != nil {
		return nil, err
	}
	found = slices.DeleteFunc(found, func(named cluster.Named) bool { return named.Deleted })
	switch len(found) {
	case 0:
		return nil, refusal.Invalid.Errorf("No cluster has the name or ID %q. The Clusters page lists them.", given)
	case 1:
		return &found[0].ID, nil
	}
	choices := make([]string, len(found))
	for i, named := range found {
		choices[i] = fmt.Sprintf("`%s` (%s)", named.ID, named.Place)
	}
	return nil, refusal.Invalid.Errorf("Several clusters are named %q. Put one's ID in Cluster:\n%s",
		given, strings.Join(choices, "\n"))
}

func revokeKey(v *visit) error {
	id, err := uuid.Parse(v.param("key"))
	if err != nil {
		return refusal.NotFound.Errorf("There is no such key.")
	}
	// After a double click the key is gone already, which is what was asked for.
	if err := v.Keys.Revoke(v.ctx, v.Actor, id); err != nil && !refusal.NotFound.Is(err) {
		return err
	}
	return v.redirect("/keys")
}
