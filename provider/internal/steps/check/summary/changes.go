package summary

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/hooks"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/record"
)

// This file compares the values and the hooks with those of the last revision. Neither is a resource with a diff.

// changes gives one message for the values, and one for each hook that differs.
func (r Update) changes() []string {
	if r.Deployed == nil || r.Decision.Guesses() || !r.Decision.Enforces() || r.Decision.Quiet {
		return nil
	}
	parsed, _ := render.ParseHooks(r.Deployed.Hooks) // they were parsed before they ran
	var final []render.Hook
	for _, hook := range r.Loaded.Hooks {
		final = append(final, hook.Hook)
	}
	before, after := r.hookObjects(parsed), r.hookObjects(final)
	given, stored := r.secrets(before)
	var messages []string
	hidesOld := !r.knowsDeployedSecrets()
	values := comparison{secrets: []*secrecy.Set{given, stored}, hidesFlags: r.Secrets.HasFlag(), hidesOld: hidesOld, sensitive: credential.MatchString}
	for _, stored := range append(r.earlierRenders(), &r.Loaded.Stored) {
		values.hiddenPaths = append(values.hiddenPaths, stored.SecretShapes...)
	}
	wanted := r.In.Values
	if r.Loaded.Earlier != nil {
		wanted = r.Loaded.Earlier.Values
	}
	values.compare(r.Deployed.Values, wanted, nil)
	if len(values.lines) > 0 {
		messages = append(messages, values.under("values that change:"))
	}
	twins := render.Twins(after, before)
	for _, hook := range after {
		fields := comparison{secrets: []*secrecy.Set{given}, hidesOld: hidesOld, sensitive: func(path string) bool {
			return hook.Is(object.Secret) && !strings.HasPrefix(path, "metadata")
		}}
		old := twins[hook]
		fields.hiddenPaths = slices.Concat(hook.Hidden, r.hiddenBefore(cmp.Or(old, hook).ID))
		before = slices.DeleteFunc(before, func(o *object.Object) bool { return o == old })
		if old == nil {
			messages = append(messages, fmt.Sprintf("hook %s (%s) is new%s", shown(hook), hook.Source, images(hook)))
		} else if fields.compare(map[string]any(old.Body), map[string]any(hook.Body), nil); len(fields.lines) > 0 {
			messages = append(messages, fields.under(fmt.Sprintf("hook %s (%s) changes:", shown(hook), hook.Source)))
		}
	}
	for _, hook := range before {
		messages = append(messages, fmt.Sprintf("hook %s (%s) is dropped", shown(hook), hook.Source))
	}
	return messages
}

// knowsDeployedSecrets is false if Helm has made the deployed revision after one of chartwave's. It may have copied the secrets of any earlier one.
func (r Update) knowsDeployedSecrets() bool {
	o := r.Observed
	return o.Record == nil || o.Earlier != nil || o.Stored != nil && o.Record.Closed
}

// earlierRenders gives the renders that the record has.
func (r Update) earlierRenders() []*record.Render {
	o := r.Observed
	return slices.DeleteFunc([]*record.Render{o.Stored, o.Earlier, o.BeforeHelm}, func(earlier *record.Render) bool { return earlier == nil })
}

// hiddenBefore gives the hidden fields that an object or a hook has had.
func (r Update) hiddenBefore(id object.ID) (paths []object.Path) {
	for _, earlier := range r.earlierRenders() {
		own := slices.Concat(earlier.Hidden, cmp.Or(earlier.Final, &record.Final{}).Hidden)
		paths = slices.Concat(paths, earlier.HiddenEarlierIn(id), render.HiddenIn(own, id))
	}
	return paths
}

func shown(hook *object.Object) string {
	return (&hooks.Hook{Hook: render.Hook{Object: hook}}).String()
}

func images(hook *object.Object) string {
	var names []string
	for _, container := range hook.Body.PodTemplate().List("spec", "containers") {
		if image := container.Str("image"); !hook.Hides(image) {
			names = append(names, image)
		}
	}
	if len(names) == 0 {
		return ""
	}
	return ", and runs " + text.All(names)
}

// hookObjects gives both sides one form, and leaves out the hooks that never run.
func (r Update) hookObjects(all []render.Hook) []*object.Object {
	var objects []*object.Object
	for _, hook := range all {
		o := hook.Draft()
		if namespaced, err := r.Cluster.Client.Namespaced(o.Body.GVK()); namespaced || err != nil {
			o.Namespace = cmp.Or(o.Namespace, r.Observed.Release.Namespace)
		} else {
			o.Namespace = ""
		}
		delete(o.Body.Map("metadata"), "namespace")
		plan.Annotate(r.In.Rules, o)
		isTest := slices.Equal(hook.Events(), []render.Event{render.Test})
		if !r.In.Hooks.Disabled && !plan.Excludes(r.In.Rules, o) && (r.In.Hooks.Test || !isTest) {
			objects = append(objects, o)
		}
	}
	return objects
}

// credential matches the path of a value that is hidden although the program has not marked it.
var credential = regexp.MustCompile(`(?i)passw|passphrase|token|credential|(secret|key)$`)

// A Secret's shorter values are more often a user name or a port than a password.
const shortPassword = 8

// unprintable lists the secrets and the traces of today's render, and of those that the record has.
func (r Update) unprintable() []string {
	all := r.Checked.Secrets.All()
	for _, earlier := range r.earlierRenders() {
		all = append(all, earlier.Unprintable().Strings()...)
	}
	return all
}

// secrets gives what must not be shown of either revision: anywhere, and in the values.
func (r Update) secrets(oldHooks []*object.Object) (given *secrecy.Set, stored *secrecy.Set) {
	var inSecrets []string
	for _, o := range slices.Concat(r.Loaded.Result.Everything(), oldHooks, slices.Collect(maps.Values(r.Loaded.Previous))) {
		if o.Is(object.Secret) {
			inSecrets = append(inSecrets, secrecy.SecretData(o.Body)...)
		}
	}
	for id, entry := range r.Live.Inventory.Entries {
		if id.Is(object.Secret) {
			inSecrets = append(inSecrets, secrecy.SecretData(entry.Body())...)
		}
	}
	// A value may be only a part of what a Secret holds, as a password is of a connection string.
	held := strings.Join(inSecrets, "\n")
	object.Leaves([]any{r.Deployed.Values, r.In.Values}, func(leaf any) {
		if value, ok := leaf.(string); ok && len(value) >= shortPassword && strings.Contains(held, value) {
			inSecrets = append(inSecrets, value)
		}
	})
	given, stored = &secrecy.Set{}, &secrecy.Set{}
	stored.AddStrings(inSecrets...)
	given.AddStrings(append(r.unprintable(), slices.DeleteFunc(inSecrets, func(value string) bool { return len(value) < shortPassword })...)...)
	return given, stored
}
