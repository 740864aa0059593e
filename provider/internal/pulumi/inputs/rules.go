package inputs

import (
	"fmt"
	"maps"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/patch"
	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
)

// readRules gives the rules less what is unknown and cannot stay so. Patches are read as values are. blind says that
// a guess would lack one.
func readRules(given engine.Value, secrets *secrecy.Set) (rules any, blind bool, err error) {
	items := given.Revealed().Items()
	if items == nil {
		if plain := given.Plain(); plain != object.Unknown {
			return plain, false, nil
		}
		return nil, true, nil
	}
	list := make([]any, len(items))
	for i, item := range items {
		rule := item.Object()
		if rule == nil {
			list[i] = item.Plain()
			if list[i] == object.Unknown {
				return nil, true, nil
			}
			continue
		}
		list[i] = rule
		if rule["patch"] != nil {
			if rule["patch"], err = readValue(item.Revealed().Field("patch"), fmt.Sprintf("rules[%d].patch", i), secrets); err != nil {
				return nil, false, err
			}
		}
		annotations := item.Revealed().Field("annotations")
		annotations.CollectSecrets(secrets)
		if body := annotations.Body(); body != nil {
			rule["annotations"] = map[string]any(body)
		}
		if given.IsSecret() || item.IsSecret() {
			secrets.Add(rule["annotations"])
		}
		if object.IsUnknown(rule["patch"]) || object.HasUnknown(rule["match"]) {
			return nil, true, nil
		}
		dropUnknown(rule)
	}
	return list, false, nil
}

// markSecretPatches finds the rules whose patch has a secret other than a text or a number in one of its fields.
func markSecretPatches(rules []plan.Rule, given engine.Value, secrets *secrecy.Set) error {
	for i, rule := range rules {
		item := given.Revealed().Items()[i]
		spelt := item.Revealed().Field("patch")
		if !rule.HasPatch() {
			continue
		}
		isWhole := given.IsSecret() || item.IsSecret() || spelt.IsSecret()
		decoded, err := patch.Decode(rule.Patch)
		if isWhole && err != nil {
			return withoutQuotes(fmt.Sprintf("rules[%d].patch", i), err)
		}
		if isWhole {
			secrets.Add(decoded)
		}
		rules[i].PatchIsSecret = isWhole || hasSecretShape(spelt)
	}
	return nil
}

func hasSecretShape(given engine.Value) bool {
	switch given.Plain().(type) {
	case map[string]any, []any, bool:
		return given.IsSecret() || slices.ContainsFunc(slices.AppendSeq(given.Items(), maps.Values(given.Fields())), hasSecretShape)
	}
	return false
}

func dropUnknown(rule object.Fields) {
	if targets, ok := rule["dependsOn"].([]any); ok {
		rule["dependsOn"] = slices.DeleteFunc(targets, object.HasUnknown)
	}
	maps.DeleteFunc(rule, func(key string, value any) bool {
		return value == object.Unknown || key != "patch" && key != "annotations" && object.HasUnknown(value)
	})
}
