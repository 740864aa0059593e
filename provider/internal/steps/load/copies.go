package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/generated"
	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/drift"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// A chart that looks a password up takes it from one key, whatever the others have. This file refuses a render in which that would undo a later value.

func (t templater) checkLookedUpCopies(ctx context.Context, use inUse, result *render.Result) error {
	own := t.ownLookups(result)
	sources := t.lookedUpPasswords(use.Memory)
	if len(own)+len(sources) == 0 {
		return nil
	}
	var problems []error
	for _, id := range object.SortedIDs(own) {
		for _, name := range slices.Sorted(maps.Keys(own[id])) {
			problems = append(problems, checkNotLeftOver(use, generated.Key{Secret: id, Name: name}, own[id][name]))
		}
	}
	today, written := generated.TextsOf(writtenByAnUpgrade(result)), []generated.Texts{use.Last}
	// After an update that has failed, a Secret may be as either render had it.
	if !use.LastFinished && t.Observed.Earlier != nil {
		written = append(written, generated.TextsOf(cmp.Or(t.finishStored(ctx, t.Observed.Earlier), &render.Result{}).Written()))
	}
	objects := object.Index(result.Objects)
	// No rollback undoes a hook, so its Secret may be as any earlier run has left it. The API server knows whether another has written to it.
	edited := slices.DeleteFunc(editedKeys(use, today), func(key generated.Key) bool {
		return objects[key.Secret] == nil && !drift.IsSetByOthers(use.secret(key.Secret), key.Name)
	})
	for _, source := range sources {
		if own[source.Secret][source.Name] != "" {
			problems = append(problems, checkNoCopyIsEdited(use, source, edited, today, written))
		}
		if today[source.Secret][source.Name] == "" {
			problems = append(problems, checkUnwrittenSource(use, source, t.lookups.secrets[source.Secret][source.Name], edited, today, written))
		}
	}
	return errors.Join(append(problems, use.unread())...)
}

// lookedUpPasswords lists the keys that lookup has found, and that the release has generated or passed on.
func (t templater) lookedUpPasswords(memory generated.Memory) (keys []generated.Key) {
	for id, data := range t.lookups.secrets {
		for name, text := range data {
			if isKnown, _ := memory.Has(generated.Key{Secret: id, Name: name}); isKnown && text != "" {
				keys = append(keys, generated.Key{Secret: id, Name: name})
			}
		}
	}
	slices.SortFunc(keys, generated.Key.Compare)
	return keys
}

// checkUnwrittenSource is for a key that the chart looks up and does not write, except perhaps at an install. It counts only where it would undo an edit.
func checkUnwrittenSource(use inUse, source generated.Key, found string, edited []generated.Key, today generated.Texts, written []generated.Texts) error {
	undone := slices.DeleteFunc(slices.Clone(edited), func(key generated.Key) bool {
		return today[key.Secret][key.Name] == use.Live(key.Secret, false)[key.Name]
	})
	earlier := slices.Clone(written)
	for i := range earlier {
		earlier[i] = withDefault(earlier[i], source, found)
	}
	return checkNoCopyIsEdited(use, source, undone, withDefault(today, source, found), earlier)
}

// withDefault is a copy that has a text for a key, if it had none.
func withDefault(texts generated.Texts, key generated.Key, text string) generated.Texts {
	all, data := generated.Texts{}, map[string]string{key.Name: text}
	maps.Copy(all, texts)
	maps.Copy(data, texts[key.Secret])
	all[key.Secret] = data
	return all
}

func writtenByAnUpgrade(result *render.Result) []*object.Object {
	all := slices.Clone(result.Objects)
	for _, hook := range result.Hooks {
		if hook.RunsAt(render.PreUpgrade) || hook.RunsAt(render.PostUpgrade) {
			all = append(all, hook.Object)
		}
	}
	return all
}

// checkNotLeftOver is for a key that comes back to a Secret which has stayed, while its password has gone on in another.
func checkNotLeftOver(use inUse, source generated.Key, password string) error {
	_, isBare := use.Memory.Has(source)
	for _, later := range use.Memory.MovedTo(source, use.Last) {
		text, isComparable := use.Live(later.Secret, false)[later.Name], later.Name == source.Name || isBare && use.Memory.ShowOneDraw(source, later)
		if isComparable && text != "" && text != password && !use.Memory.StillShows(later, text, password) {
			return fmt.Errorf("the chart would take an earlier password from %s, which is left over, and the one in use is in %s. "+
				"Delete the first of those Secrets", source, later)
		}
	}
	return nil
}

// editedKeys lists those of today's that have another text in the cluster than in the last render.
func editedKeys(use inUse, today generated.Texts) (keys []generated.Key) {
	for id, data := range today {
		for name, live := range use.Live(id, false) {
			if data[name] != "" && live != "" && live != use.Last[id][name] {
				keys = append(keys, generated.Key{Secret: id, Name: name})
			}
		}
	}
	slices.SortFunc(keys, generated.Key.Compare)
	return keys
}

// checkNoCopyIsEdited looks for a key that has had one of the source's passwords, and has lost it in the cluster.
func checkNoCopyIsEdited(use inUse, source generated.Key, edited []generated.Key, today generated.Texts, written []generated.Texts) error {
	now := today[source.Secret][source.Name]
	for _, key := range edited {
		live, wanted, sharesADraw := use.Live(key.Secret, false)[key.Name], today[key.Secret][key.Name], use.Memory.ShowOneDraw(source, key)
		passwordsIn := func(texts generated.Texts) []string {
			text := texts[source.Secret][source.Name]
			return slices.DeleteFunc(append(use.Memory.PasswordsIn(source, text), text), func(password string) bool {
				return len(password) < minPassword && (!sharesADraw || password != text || password == "")
			})
		}
		wasWritten := func(texts generated.Texts) bool { return texts[key.Secret][key.Name] == live }
		hasLostOne := func(texts generated.Texts) bool {
			return slices.ContainsFunc(passwordsIn(texts), func(password string) bool { return loses(password, texts[key.Secret][key.Name], live) })
		}
		isSourceEdited := !slices.ContainsFunc(written, func(texts generated.Texts) bool { return texts[source.Secret][source.Name] == now })
		agrees := isSourceEdited && (strings.Contains(now, live) || secrecy.Occurs(now, live))
		if key == source || agrees || slices.ContainsFunc(written, wasWritten) || !slices.ContainsFunc(written, hasLostOne) {
			continue
		}
		// The chart would overwrite the edit with what it looks up; or it looks up both keys, which would then disagree.
		isInWanted := func(password string) bool { return secrecy.Occurs(password, wanted) }
		if wanted != live && slices.ContainsFunc(passwordsIn(today), isInWanted) || !isSourceEdited && wanted == live {
			return fmt.Errorf("%s has been given another password, and the chart keeps the one that it looks up in %s. "+
				"Give both the one that is to count. For a new one, %s", key, source, source.ByRotating())
		}
	}
	return nil
}

// loses reports whether an edit has taken a password out of a text, or has added to its end.
func loses(password, before, after string) bool {
	_, rest, isPlain := strings.Cut(before, password)
	switch {
	case !isPlain:
		return secrecy.Occurs(password, before) && !secrecy.Occurs(password, after)
	case rest == "":
		return !strings.HasSuffix(strings.TrimSpace(after), strings.TrimSpace(password))
	}
	return !strings.Contains(after, password+rest[:1])
}
