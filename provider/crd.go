package provider

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/chartwave/pulumi-chartwave/provider/internal/cluster"
	"github.com/chartwave/pulumi-chartwave/provider/internal/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release"
	"github.com/chartwave/pulumi-chartwave/provider/internal/stamp"
	"github.com/chartwave/pulumi-chartwave/provider/internal/text"
)

// A Crd part holds a CRD's name, versions and hash. Its body, which would swell the state several times over, is
// handed from Construct to the part's step inside this process.

// usedBy prefixes an annotation for each release that ships the CRD. Its value is "namespace/name token".
const usedBy = "chartwave/used-by-"

const crdDeleteTimeout = 10 * time.Minute

func crdManager(owner object.Owner) string { return "chartwave-" + stamp.Hash(owner.String(), "") }

func crdCreator(owner object.Owner) string { return crdManager(owner) + "-create" }

func usedByKey(owner object.Owner) string { return usedBy + stamp.Hash(owner.String(), "") }

func (c *construction) applyCRD(ctx context.Context, node *plan.Node, req *pulumirpc.RegisterResourceRequest) error {
	child, definition := c.children[node], object.Define(node.Body)
	versions, hash := []any{}, stamp.Hash(node.Body, "")
	for _, version := range definition.Versions {
		versions = append(versions, version)
	}
	inputs, err := c.partInputs(part{CRD: node.Name}, map[string]any{"versions": versions, "hash": hash})
	if err != nil {
		return err
	}
	child.written = node.Body
	response, err := c.monitor.register(ctx, req, inputs)
	if err != nil {
		return err
	}
	child.urn = response.GetUrn()
	child.behind = response.GetUnknown() || descend(response.GetObject(), "hash").GetStringValue() != hash
	// The state has the CRD as it is, but somebody has deleted it, and its instances are about to need it.
	if c.opened.Load() && !child.changed && !child.behind && c.existing.get(node.ID) == nil {
		token := descend(response.GetObject(), tokenOutput).GetStringValue()
		return writeCRD(ctx, &step{part: part{CRD: node.Name, Token: token}, chart: c, log: c.log.at(child.urn)})
	}
	return nil
}

func writeCRD(ctx context.Context, st *step) error {
	c := st.chart
	i := slices.IndexFunc(c.plan.Nodes, func(node *plan.Node) bool { return node.ID == object.Named(object.CRD, "", st.CRD) })
	if i < 0 {
		return nil
	}
	node := c.plan.Nodes[i]
	live, err := c.client.Get(ctx, node.ID, "")
	if err != nil {
		return err
	}
	if owner := live.Owner(); owner != c.owner && owner != (object.Owner{}) {
		// A CRD that Helm kept still names the release that is gone.
		if history, err := release.NewStore(c.client, owner).History(ctx); len(history) > 0 || err != nil {
			st.log.Warn(fmt.Sprintf("%s belongs to Helm's release %s, and is used as it is", node.ID, owner))
			return nil //nolint:nilerr // a record that may not be read may well exist
		}
	}
	if live != nil {
		st.log.Info(describeChange(node, live, st.old == nil))
	}
	if st.preview {
		return nil
	}
	body := node.Clone().Body
	body.Annotate(usedByKey(c.owner), c.owner.String()+" "+st.Token)
	err = c.putCRD(ctx, body, live == nil)
	c.children[node].changed = err == nil
	return err
}

// putCRD creates a new CRD, which costs the API server half of what applying it does, and applies one that exists.
func (c *construction) putCRD(ctx context.Context, body object.Fields, absent bool) error {
	if absent {
		if _, err := c.client.Create(ctx, body, crdCreator(c.owner)); !apierrors.IsAlreadyExists(err) {
			return err
		}
	}
	if err := c.client.HandOver(ctx, body.ID(), "", crdCreator(c.owner), crdManager(c.owner)); err != nil {
		return err
	}
	_, err := c.client.Apply(ctx, body, crdManager(c.owner))
	return err
}

func describeChange(node *plan.Node, live object.Fields, found bool) string {
	words := []string{node.String() + " is updated"}
	if found {
		words[0] = node.String() + " exists, and is taken up"
	}
	before, after := object.Define(live).Versions, object.Define(node.Body).Versions
	without := func(these, those []string) []string {
		return slices.DeleteFunc(slices.Clone(these), func(version string) bool { return slices.Contains(those, version) })
	}
	if gained := without(after, before); len(gained) > 0 {
		words = append(words, "it gains "+text.List(gained))
	}
	if lost := without(before, after); len(lost) > 0 {
		words = append(words, "it loses "+text.List(lost))
	}
	return strings.Join(words, "; ")
}

// deleteCRD is reached only with deleteCrds. The last release to let go of a CRD deletes it.
func deleteCRD(ctx context.Context, st *step) error {
	client, err := cluster.Connect(ctx, st.Connection)
	if err != nil {
		return err
	}
	id, key := object.Named(object.CRD, "", st.CRD), usedByKey(st.release())
	live, err := client.GetMetadata(ctx, id)
	// An annotation that has lost its token is what an earlier try at this delete left.
	if err != nil || !slices.Contains([]string{st.release().String() + " " + st.Token, "leaving"}, live.Annotation(key)) {
		return err
	}
	leave := object.Fields{}
	leave.Annotate(key, "leaving")
	if live, err = client.Merge(ctx, id, leave); live == nil {
		return err
	}
	for key, value := range live.StringMap("metadata", "annotations") {
		user, _, active := strings.Cut(value, " ")
		if !active || !strings.HasPrefix(key, usedBy) {
			continue
		}
		// A release that retained the CRD has left its annotation behind, so its record tells whether it lives.
		namespace, name, _ := strings.Cut(user, "/")
		if book, err := release.NewStore(client, object.Owner{Namespace: namespace, Name: name}).Book(ctx); book != nil || err != nil {
			st.log.Info(fmt.Sprintf("%s stays, since release %s ships it too", id, user))
			return nil //nolint:nilerr // a record that may not be read may well exist
		}
	}
	return client.Delete(ctx, id, live.UID(), crdDeleteTimeout)
}
