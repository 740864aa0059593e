// Package crd writes and deletes the CRDs that are kept out of the stack's state. Several releases may ship one CRD,
// so each leaves marks of its own on it.
package crd

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/cluster"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/stamp"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/prune"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/record"
)

const (
	// usedBy prefixes an annotation for each release that ships the CRD. Its value is "namespace/name token".
	usedBy = "chartwave/used-by-"
	// writtenBy prefixes one with the hash of what that release last wrote. The part's state has the hash that was
	// wanted, which is not the same after a write that was skipped or cut short.
	writtenBy = "chartwave/written-by-"

	deleteTimeout = 10 * time.Minute
)

// Shipper is one release, as it deals with CRDs.
type Shipper struct {
	Client *cluster.Client
	Owner  object.Owner
}

func (s Shipper) mark() string    { return stamp.Hash(s.Owner.String(), "") }
func (s Shipper) manager() string { return "chartwave-" + s.mark() }

// IsShipper reports whether a field manager is that of any release. Where two ship a CRD, the last to change it wins.
func IsShipper(manager string) bool { return strings.HasPrefix(manager, "chartwave-") }

// CheckStored refuses a definition under which the objects that are stored could not be read any more.
func CheckStored(o *object.Object, live object.Fields) error {
	if scope := live.Str("spec", "scope"); object.Define(o.Body).Namespaced != object.Define(live).Namespaced {
		return fmt.Errorf("%s: spec.scope cannot change from %s while the CRD exists. Save its objects, delete it, and make them again afterwards", o.ID, scope)
	}
	versions := o.Body.List("spec", "versions")
	stranded := slices.DeleteFunc(live.Strings("status", "storedVersions"), func(stored string) bool {
		return versions == nil || slices.ContainsFunc(versions, func(version object.Fields) bool { return version.Str("name") == stored })
	})
	if len(stranded) > 0 {
		return fmt.Errorf("%s drops %s, in which objects may still be stored. First install a chart version that has the old version and the new, "+
			"write each object again, and remove the old one from the CRD's status.storedVersions", o.ID, text.All(stranded))
	}
	return nil
}

// HasWritten reports whether live is a CRD to which the release last wrote the body with the given hash.
func (s Shipper) HasWritten(live object.Fields, hash string) bool {
	written := live.Annotation(writtenBy + s.mark())
	// Format 1 left no hash. Its word is taken, since to write again could undo another release's newer version.
	return !live.Terminating() && (written == hash || written == "" && live.Annotation(usedBy+s.mark()) != "")
}

// WithoutOwnAnnotations removes from a CRD's metadata the annotations that the release put there, which its chart may
// be taking back.
func (s Shipper) WithoutOwnAnnotations(live object.Fields) object.Fields {
	for _, entry := range live.List("metadata", "managedFields") {
		if slices.Contains([]string{s.manager(), cluster.Creator(s.manager()), cluster.ChildManager}, entry.Str("manager")) {
			for field := range entry.Map("fieldsV1", "f:metadata", "f:annotations") {
				delete(live.Map("metadata", "annotations"), strings.TrimPrefix(field, "f:"))
			}
		}
	}
	return live
}

// OtherRelease returns the other Helm release that a CRD belongs to, if there is one.
func (s Shipper) OtherRelease(ctx context.Context, live object.Fields) (object.Owner, bool) {
	owner := live.Owner()
	if owner == s.Owner || owner == (object.Owner{}) {
		return owner, false
	}
	// A CRD that Helm kept still names the release that is gone. A record that may not be read may well exist.
	history, err := record.NewStore(s.Client, owner).History(ctx)
	return owner, len(history) > 0 || err != nil
}

// Write puts a CRD in the cluster, in place of live, which may be nil.
func (s Shipper) Write(ctx context.Context, o *object.Object, live object.Fields, hash, token string) error {
	if live.Terminating() {
		if err := s.Client.AwaitGone(ctx, o.ID, live.UID(), deleteTimeout); err != nil {
			return err
		}
		live = nil
	}
	body := o.Draft().Body
	body.Annotate(usedBy+s.mark(), s.Owner.String()+" "+token)
	body.Annotate(writtenBy+s.mark(), hash)
	writer := s.Client.Writer(s.manager())
	err := writer.Put(ctx, body, live == nil)
	if !strings.Contains(fmt.Sprint(err), "field not declared in schema") {
		return err
	}
	// A create drops the fields that a CRD cannot have, where an apply refuses them.
	typed, err := object.Convert[apiextensionsv1.CustomResourceDefinition](body)
	if err == nil {
		body, err = object.Convert[object.Fields](typed)
	}
	if delete(body, "status"); err != nil {
		return err
	}
	return writer.Put(ctx, body, false)
}

// Restore writes an earlier version of a CRD that the release has written since.
func (s Shipper) Restore(ctx context.Context, o *object.Object, live object.Fields) error {
	_, token, ships := strings.Cut(live.Annotation(usedBy+s.mark()), " ")
	if hash := stamp.Hash(o.Body, ""); ships && !s.HasWritten(live, hash) {
		return s.Write(ctx, o, live, hash, token)
	}
	return nil
}

// Describe says what writing o does to live. found says that the release has not shipped it before.
func Describe(o *object.Object, live object.Fields, found bool) string {
	words := []string{o.String() + " is updated"}
	if found {
		words[0] = o.String() + " exists, and is taken up"
	}
	before, after := object.Define(live).Versions, object.Define(o.Body).Versions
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

// LetGo takes the release's mark off a CRD, and deletes it unless a check says otherwise, which the note then tells.
// It does nothing unless the mark has the given token. wanted may be nil.
func (s Shipper) LetGo(ctx context.Context, name, token string, wanted func(object.ID) bool) (note string, err error) {
	id, key := object.Named(object.CRD, "", name), usedBy+s.mark()
	live, err := s.Client.GetMetadata(ctx, id)
	// An annotation that has lost its token is what an earlier try at this delete left.
	if err != nil || !slices.Contains([]string{s.Owner.String() + " " + token, "leaving"}, live.Annotation(key)) {
		return "", err
	}
	leave := object.Fields{}
	leave.Annotate(key, "leaving")
	if live, err = s.Client.Merge(ctx, id, leave); live == nil {
		return "", err
	}
	guard := prune.Guard{Owners: []object.Owner{s.Owner}, Wanted: wanted, Shippers: s.shippers(ctx, live)}
	if owner, lives := s.OtherRelease(ctx, live); !lives {
		guard.Owners = append(guard.Owners, owner)
	}
	if reprieve := guard.Keeps(prune.Candidate{Cause: prune.Unshipped, Object: object.New(live, ""), Live: live}); reprieve != nil {
		return fmt.Sprintf("%s stays, since %s", id, reprieve.Reason), nil
	}
	return "", s.Client.Delete(ctx, id, live.UID(), deleteTimeout)
}

// shippers lists the releases that still ship a CRD.
func (s Shipper) shippers(ctx context.Context, live object.Fields) []object.Owner {
	var owners []object.Owner
	for key, value := range live.StringMap("metadata", "annotations") {
		user, _, active := strings.Cut(value, " ")
		if !active || !strings.HasPrefix(key, usedBy) {
			continue
		}
		// A release that retained the CRD has left its annotation behind, so its record tells whether it lives.
		namespace, name, _ := strings.Cut(user, "/")
		owner := object.Owner{Namespace: namespace, Name: name}
		if rec, err := record.NewStore(s.Client, owner).Record(ctx); rec != nil || err != nil {
			owners = append(owners, owner)
		}
	}
	return owners
}
