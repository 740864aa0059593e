package provider

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/chartwave/pulumi-chartwave/provider/internal/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/secrecy"
)

// asset is a Pulumi asset: a text, a file or a URL.
type asset struct {
	text, path, uri string
	// valid is false for a value that is no asset.
	valid bool
}

func toAsset(value any) *asset {
	fields, _ := value.(map[string]any)
	f := object.Fields(fields)
	return &asset{text: f.Str("text"), path: f.Str("path"), uri: f.Str("uri"), valid: f.Str(resource.SigKey) == resource.AssetSig}
}

func (a *asset) UnmarshalJSON(encoded []byte) error {
	var value any
	err := json.Unmarshal(encoded, &value)
	*a = *toAsset(value)
	return err
}

// read returns the asset's content, or nil for a nil asset.
func (a *asset) read(input string) (content []byte, err error) {
	switch {
	case a == nil:
		return nil, nil
	case !a.valid:
		err = errors.New("expected an asset, such as a FileAsset or a StringAsset")
	case a.path != "":
		content, err = os.ReadFile(a.path)
	case a.uri != "":
		content, err = render.ReadURL(a.uri)
	default:
		content = []byte(a.text)
	}
	if err != nil {
		return nil, fmt.Errorf("input %s: %w", input, err)
	}
	return content, nil
}

// readValues merges valueYamlFiles and values, and adds what is secret in them to secrets. An unknown inside
// values stays in the result; an input that is unknown as a whole is left out.
func readValues(wire *structpb.Struct, secrets *secrecy.Set) (render.Values, error) {
	merged := render.Values{}
	files := descend(wire, "valueYamlFiles")
	if given := unwrap(files); given != nil && given != object.Unknown && files.GetListValue() == nil {
		return nil, errors.New("input valueYamlFiles: expected a list of assets")
	}
	for i, file := range files.GetListValue().GetValues() {
		if hasUnknown(unwrap(file)) {
			continue
		}
		input, source := fmt.Sprintf("valueYamlFiles[%d]", i), toAsset(unwrap(file))
		content, err := source.read(input)
		if err != nil {
			return nil, err
		}
		values, err := render.ParseValues(cmp.Or(source.path, input), content)
		if err != nil {
			return nil, err
		}
		if isSecret(file) || isSecret(wire.GetFields()["valueYamlFiles"]) {
			secrets.Add(values)
		}
		merged = render.MergeValues(merged, values)
	}
	inline, err := readValue(wire.GetFields()["values"], "values", secrets)
	if err != nil {
		return nil, err
	}
	values, ok := inline.(render.Values)
	if !ok && inline != nil && inline != object.Unknown {
		return nil, errors.New("input values: expected a map")
	}
	return render.MergeValues(merged, values), nil
}

// readValue decodes one inline value. An asset stands for its content, like Helm's --set-file.
func readValue(wire *structpb.Value, path string, secrets *secrecy.Set) (value any, err error) {
	fields := wire.GetStructValue().GetFields()
	switch signature := fields[resource.SigKey].GetStringValue(); {
	case signature == resource.SecretSig:
		value, err = readValue(fields["value"], path, secrets)
		secrets.Add(value)
		return value, err
	case signature == resource.AssetSig:
		content, err := toAsset(unwrap(wire)).read(path)
		return string(content), err
	case signature != "":
		return nil, fmt.Errorf("input %s: an archive or a resource cannot be a Helm value", path)
	case wire.GetStructValue() != nil:
		values := make(map[string]any, len(fields))
		for key, child := range fields {
			if values[key], err = readValue(child, path+"."+key, secrets); err != nil {
				return nil, err
			}
		}
		return values, nil
	case wire.GetListValue() != nil:
		list := make([]any, len(wire.GetListValue().GetValues()))
		for i, child := range wire.GetListValue().GetValues() {
			if list[i], err = readValue(child, fmt.Sprintf("%s[%d]", path, i), secrets); err != nil {
				return nil, err
			}
		}
		return list, nil
	}
	return unwrap(wire), nil
}

// collectSecrets adds each secret below a wire value to secrets.
func collectSecrets(wire *structpb.Value, secrets *secrecy.Set) {
	if isSecret(wire) {
		secrets.Add(unwrap(wire))
		return
	}
	for _, child := range wire.GetStructValue().GetFields() {
		collectSecrets(child, secrets)
	}
	for _, child := range wire.GetListValue().GetValues() {
		collectSecrets(child, secrets)
	}
}
