package inputs

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/patch"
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
			spelt := item.Revealed().Field("patch")
			if rule["patch"], err = readValue(spelt, fmt.Sprintf("rules[%d].patch", i), secrets); err != nil {
				return nil, false, err
			}
			if given.IsSecret() || item.IsSecret() || spelt.IsSecret() {
				encoded, _ := json.Marshal(rule["patch"]) // it was decoded from the like
				decoded, _ := patch.Decode(encoded)       // validate reports that
				secrets.Add(decoded)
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

func dropUnknown(rule object.Fields) {
	if targets, ok := rule["dependsOn"].([]any); ok {
		rule["dependsOn"] = slices.DeleteFunc(targets, object.HasUnknown)
	}
	maps.DeleteFunc(rule, func(key string, value any) bool {
		return value == object.Unknown || key != "patch" && key != "annotations" && object.HasUnknown(value)
	})
}
