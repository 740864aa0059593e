package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	helmrelease "helm.sh/helm/v3/pkg/release"
	helmtime "helm.sh/helm/v3/pkg/time"

	"github.com/chartwave/pulumi-chartwave/provider/internal/hooks"
	"github.com/chartwave/pulumi-chartwave/provider/internal/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release"
	"github.com/chartwave/pulumi-chartwave/provider/internal/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/text"
)

// This file writes a run into the release's record: open, then close or fail.

// open begins an attempt. The Release's step calls it. The render is written first and Helm's revision last, so
// that an interruption at any point leaves a record from which the next run can go on.
func (c *construction) open(ctx context.Context, token string) error {
	r := &c.revision
	for _, value := range c.secrets.Strings() {
		r.stored.Secrets = append(r.stored.Secrets, []byte(value))
	}
	name, parts, err := c.store.SaveRender(ctx, r.stored, r.salt)
	if err != nil {
		return err
	}
	rival := ""
	book, err := c.store.Edit(ctx, true, func(book *release.Book) {
		// Another chart has begun to install the same release since this one looked.
		if c.book == nil && book.Owner != "" && book.Owner != string(c.urn) {
			rival = book.Owner
			return
		}
		book.Owner, book.ReleaseToken, book.Salt = string(c.urn), token, r.salt
		book.Attempt, book.Finished, book.Render, book.RenderParts = r.attempt, false, name, parts
		book.CRDChildren = c.crdChildren()
		if r.fresh {
			c.beginRevision(book)
		}
	})
	if err != nil {
		return err
	}
	if rival != "" {
		return ownedError(c.owner, resource.URN(rival), c.urn)
	}
	c.opened.Store(true)
	if book.Closed {
		return nil
	}
	r.record = c.newRecord(book)
	if r.install {
		return c.writeRecord(helmrelease.StatusPendingInstall, "Initial install underway")
	}
	return c.writeRecord(helmrelease.StatusPendingUpgrade, "Preparing upgrade")
}

func (c *construction) beginRevision(book *release.Book) {
	r := c.revision
	book.Revision, book.Install, book.Installed, book.Quiet, book.Closed = r.number, r.install, !r.install, r.quiet, false
	book.Fingerprint, book.Outcome = r.fingerprint, r.outcome
	if book.FirstDeployed.IsZero() {
		book.FirstDeployed = time.Now()
	}
	if r.adopted == nil {
		return
	}
	book.FirstDeployed = r.adopted.Info.FirstDeployed.Time
	// Helm leaves its hook objects behind for ever; from here on they go with the release.
	theirs, _ := render.ParseHooks(r.adopted.Hooks)
	for _, hook := range theirs {
		if namespaced, err := c.client.Namespaced(hook.Body.GVK()); err == nil && hook.Name != "" {
			if namespaced {
				hook.Namespace = cmp.Or(hook.Namespace, c.owner.Namespace)
			}
			book.Hooks.Leave(hooks.Leftover{ID: hook.ID})
		}
	}
}

func (c *construction) crdChildren() []string {
	var names []string
	for _, node := range c.plan.Objects() {
		if node.Is(object.CRD) && c.children[node].resourceType != crdType {
			names = append(names, node.Name)
		}
	}
	return names
}

func (c *construction) newRecord(book *release.Book) *helmrelease.Release {
	record := &helmrelease.Release{
		Name: c.owner.Name, Namespace: c.owner.Namespace, Version: c.revision.number,
		Chart: c.configured.Helm, Config: c.values, Manifest: c.revision.manifest,
		Info: &helmrelease.Info{FirstDeployed: helmtime.Time{Time: book.FirstDeployed}, LastDeployed: helmtime.Now(), Notes: c.result.Output.Notes},
	}
	for _, hook := range c.hooks {
		if !slices.Contains(record.Hooks, hook.Helm) {
			record.Hooks = append(record.Hooks, hook.Helm)
		}
	}
	return record
}

func (c *construction) writeRecord(status helmrelease.Status, description string) error {
	c.revision.record.SetStatus(status, description)
	warning, err := c.store.PutRevision(c.revision.record)
	if warning != "" {
		c.log.Warn(warning)
	}
	return err
}

// conclude gives Helm's revision its last status, if this run is what opened it.
func (c *construction) conclude(ctx context.Context, status helmrelease.Status, description string) error {
	if c.revision.record == nil {
		return nil
	}
	if err := c.writeRecord(status, description); err != nil {
		return err
	}
	return c.store.Retire(ctx, c.revision.number, status == helmrelease.StatusDeployed)
}

// close ends an attempt that met no error. The revision is deployed only if every child carries its render.
func (c *construction) close(ctx context.Context) error {
	r := c.revision
	if !c.opened.Load() {
		if !c.changed.Load() || c.book == nil || !c.book.Finished {
			return nil
		}
		_, err := c.store.Edit(ctx, false, func(book *release.Book) { book.Finished = true })
		return err
	}
	if behind := c.behind(); len(behind) > 0 {
		c.log.Warn(fmt.Sprintf("revision %d stays unfinished until an update includes %s", r.number, text.List(behind)))
		return c.conclude(ctx, helmrelease.StatusFailed, "Some objects were left out of the update")
	}
	description := "Upgrade complete"
	if r.quiet {
		description = "Taken over by chartwave"
	} else if r.install {
		description = "Install complete"
	}
	if err := c.conclude(ctx, helmrelease.StatusDeployed, description); err != nil {
		return err
	}
	book, err := c.store.Edit(ctx, false, func(book *release.Book) {
		book.Finished, book.Closed, book.Installed, book.Layout, book.Completed = true, true, true, r.layout, nil
	})
	if err != nil || c.book == nil {
		return err
	}
	return c.store.DropRendersBut(ctx, book.Render)
}

// fail marks the revision failed, since a pending one locks Helm out, and adds to cause what was left undone.
func (c *construction) fail(ctx context.Context, cause error) error {
	if c.preview() {
		return cause
	}
	interrupted := ctx.Err() != nil
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), farewell)
	defer cancel()
	var err error
	if c.opened.Load() {
		headline, _, _ := strings.Cut(c.log.clean(cause.Error()), "\n")
		err = c.conclude(ctx, helmrelease.StatusFailed, "Failed: "+headline)
		if err == nil {
			_, err = c.store.Edit(ctx, false, c.noteCompleted)
		}
		// A destroy of this failed install needs an Uninstall too. The engine refuses it if it is already ending.
		// Its step writes to the record as well, and the engine would show that failure in place of the cause.
		if c.revision.install && !interrupted && err == nil {
			_ = c.registerUninstall(ctx)
		}
	}
	return errors.Join(cause, c.leftUndone(), err)
}

func (c *construction) noteCompleted(book *release.Book) {
	for node, child := range c.children {
		// A Job that was not awaited had completed before this rollout.
		untouched := node.Is(object.Job) && child.urn != "" && !child.changed && c.book != nil && c.book.Finished
		if child.changed {
			book.Completed = slices.DeleteFunc(book.Completed, func(id object.ID) bool { return id == node.ID })
		}
		if (child.completed || untouched) && !slices.Contains(book.Completed, node.ID) {
			book.Completed = append(book.Completed, node.ID)
		}
	}
}
