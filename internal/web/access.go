package web

import (
	"time"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/paging"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

type keysView struct {
	paging.Page[auth.Key]
	// Made is the key that this request made, whose secret is shown once.
	Made *auth.Key
}

func keysPage(v *visit) error { return v.renderKeys(nil) }

func (v *visit) renderKeys(made *auth.Key) error {
	keys, err := v.Keys.List(v.ctx, v.Actor, v.pageRequest("cursor", 50))
	if err != nil {
		return err
	}
	return v.render("keys", keysView{keys, made})
}

func createKey(v *visit) error {
	key, err := v.makeKey()
	if v.refused(err) {
		return keysPage(v)
	} else if err != nil {
		return err
	}
	clear(v.r.Form) // The form starts empty again.
	return v.renderKeys(&key)
}

func (v *visit) makeKey() (key auth.Key, err error) {
	wanted := auth.NewKey{Name: v.Field("name"), Role: auth.Role(v.Field("role"))}
	if wanted.ClusterID, err = v.clusterField(); err != nil {
		return auth.Key{}, err
	}
	if day := v.Field("expires"); day != "" {
		start, err := time.Parse(time.DateOnly, day)
		if err != nil {
			return auth.Key{}, refusal.Invalid.Errorf("The last day must be a date such as 2030-01-31.")
		}
		wanted.ExpiresAt = new(start.AddDate(0, 0, 1))
	}
	return v.Keys.Create(v.ctx, v.Actor, wanted)
}

func (v *visit) clusterField() (*uuid.UUID, error) {
	if v.Field("clusterID") == "" {
		return nil, nil
	}
	id, err := uuid.Parse(v.Field("clusterID"))
	if err != nil {
		return nil, refusal.Invalid.Errorf("That is not a cluster's ID. Each cluster's Settings page shows its own.")
	}
	return &id, nil
}

func revokeKey(v *visit) error {
	id, _ := uuid.Parse(v.param("key")) // What is not a UUID names no key.
	if err := v.Keys.Revoke(v.ctx, v.Actor, id); err != nil {
		return err
	}
	return v.redirect("/keys")
}

func auditPage(v *visit) error {
	clusterID, err := v.clusterField()
	v.refused(err)
	events, err := v.Keys.AuditLog(v.ctx, v.Actor, clusterID, v.pageRequest("cursor", 50))
	if err != nil {
		return err
	}
	return v.render("audit", events)
}
