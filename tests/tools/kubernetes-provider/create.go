package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

// transport rewrites the provider's server-side applies. From 4.29 on, a Create is a POST under the field manager
// "pulumi-kubernetes", which fails if the object exists.
type transport struct {
	*wrapper
	next http.RoundTripper
}

func identity(body map[string]any) string {
	o := unstructured.Unstructured{Object: body}
	return fmt.Sprint(o.GetAPIVersion(), " ", o.GetKind(), " ", o.GetNamespace(), "/", o.GetName())
}

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if !strings.HasPrefix(request.Header.Get("Content-Type"), "application/apply-patch") {
		return t.next.RoundTrip(request)
	}
	request = request.Clone(request.Context())
	var body map[string]any
	if err := decode(&request.Body, &body); err != nil {
		return nil, err
	}
	found, _ := t.writes.Load(identity(body))
	current, tracked := found.(*write)
	if !tracked {
		return t.next.RoundTrip(request)
	}
	for _, null := range current.sent {
		null.add(body)
	}
	encoded, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	request.Body, request.GetBody, request.ContentLength = io.NopCloser(bytes.NewReader(encoded)), nil, int64(len(encoded))
	if current.creates {
		turnIntoCreate(request)
	}
	response, err := t.next.RoundTrip(request)
	if err != nil || len(current.sent) == 0 {
		return response, err
	}
	var live map[string]any
	err = decode(&response.Body, &live)
	current.stored = nullsOf(live)
	return response, err
}

func turnIntoCreate(request *http.Request) {
	query := request.URL.Query()
	query.Del("force")
	query.Del("fieldValidation")
	query.Set("fieldManager", "pulumi-kubernetes")
	request.Method, request.URL.RawQuery = http.MethodPost, query.Encode()
	request.URL.Path, request.URL.RawPath = request.URL.Path[:strings.LastIndex(request.URL.Path, "/")], ""
	request.Header.Set("Content-Type", "application/json")
}

// decode reads a body of YAML or JSON, and leaves it to be read again.
func decode(body *io.ReadCloser, into *map[string]any) error {
	content, err := io.ReadAll(*body)
	if err != nil {
		return err
	}
	_ = (*body).Close()
	*body = io.NopCloser(bytes.NewReader(content))
	return yaml.Unmarshal(content, into, func(decoder *json.Decoder) *json.Decoder {
		decoder.UseNumber()
		return decoder
	})
}
