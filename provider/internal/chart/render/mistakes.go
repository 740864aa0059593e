package render

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/releaseutil"
	"sigs.k8s.io/yaml"
)

// hookLists are the annotations that hold a list of words, with what Helm does about a word that it does not know.
var hookLists = []struct {
	annotation, outcome string
	words               []string
}{
	{release.HookAnnotation, "the object is left out", []string{
		"pre-install", "post-install", "pre-upgrade", "post-upgrade", "pre-delete", "post-delete", "pre-rollback", "post-rollback", "test", "test-success",
	}},
	{release.HookDeleteAnnotation, "it has no effect", []string{"before-hook-creation", "hook-succeeded", "hook-failed"}},
	{release.HookOutputLogAnnotation, "it has no effect", []string{"hook-succeeded", "hook-failed"}},
}

// hookMistakes warns of the hook annotations in rendered files that Helm passes over. They are no errors, since a
// chart that Helm installs must install here too.
func hookMistakes(files map[string]string) []string {
	var warnings []string
	for path, content := range files {
		if !strings.Contains(content, release.HookAnnotation) {
			continue
		}
		for _, document := range releaseutil.SplitManifests(content) {
			var head releaseutil.SimpleHead
			if !strings.Contains(document, release.HookAnnotation) || yaml.Unmarshal([]byte(document), &head) != nil || head.Metadata == nil {
				continue
			}
			for _, mistake := range annotationMistakes(head.Metadata.Annotations) {
				// The name is left out, since a hook's is often generated or random.
				warnings = append(warnings, fmt.Sprintf("%s hook (%s): %s", head.Kind, path, mistake))
			}
		}
	}
	slices.Sort(warnings)
	return slices.Compact(warnings)
}

func annotationMistakes(annotations map[string]string) []string {
	if _, isHook := annotations[release.HookAnnotation]; !isHook {
		return nil
	}
	var mistakes []string
	for _, list := range hookLists {
		value, present := annotations[list.annotation]
		for word := range strings.SplitSeq(value, ",") {
			word = strings.TrimSpace(word)
			if present && !slices.Contains(list.words, strings.ToLower(word)) {
				mistakes = append(mistakes, fmt.Sprintf("%s has %q, which Helm does not know, so %s", list.annotation, word, list.outcome))
			}
		}
	}
	weight := annotations[release.HookWeightAnnotation]
	if _, err := strconv.Atoi(weight); err != nil && weight != "" {
		mistakes = append(mistakes, fmt.Sprintf("%s is %q, which is no integer, so it counts as 0", release.HookWeightAnnotation, weight))
	}
	return mistakes
}
