package main

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// latency is what each request to the bucket takes.
const latency = 20 * time.Millisecond

// bucket is as much of S3 as Pulumi's backend uses, in memory.
type bucket struct {
	mu      sync.Mutex
	objects map[string][]byte
	// parts holds those of unfinished uploads, by key and number.
	parts   map[string]map[int][]byte
	written atomic.Int64
}

// onBucket moves a stack that has no resources yet to a new bucket.
func (b *bench) onBucket(t *trial) *bucket {
	store := &bucket{objects: map[string][]byte{}, parts: map[string]map[int][]byte{}}
	server := httptest.NewServer(store)
	b.servers = append(b.servers, server)
	t.Backend = "s3://state?use_path_style=true&region=any&endpoint=" + server.URL
	t.Env = append(t.Env, "AWS_ACCESS_KEY_ID=any", "AWS_SECRET_ACCESS_KEY=any", "AWS_EC2_METADATA_DISABLED=true",
		"AWS_REQUEST_CHECKSUM_CALCULATION=when_required", "AWS_RESPONSE_CHECKSUM_VALIDATION=when_required")
	must(t.Run("stack", "init", "dev"))
	return store
}

func (b *bucket) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	time.Sleep(latency)
	body, _ := io.ReadAll(r.Body)
	b.written.Add(int64(len(body)))
	b.mu.Lock()
	defer b.mu.Unlock()
	key, query := strings.TrimPrefix(strings.TrimPrefix(r.URL.Path, "/state"), "/"), r.URL.Query()
	content, exists := b.objects[key]
	w.Header().Set("ETag", `"any"`)
	switch source, _ := url.PathUnescape(r.Header.Get("X-Amz-Copy-Source")); {
	case key == "":
		b.list(w, query.Get("prefix"), query.Get("delimiter"))
	case query.Has("uploads"):
		b.parts[key] = map[int][]byte{}
		fmt.Fprint(w, "<InitiateMultipartUploadResult><UploadId>1</UploadId></InitiateMultipartUploadResult>")
	case query.Has("partNumber"):
		number, _ := strconv.Atoi(query.Get("partNumber"))
		b.parts[key][number] = body
	case query.Has("uploadId"):
		b.objects[key] = nil
		for _, number := range slices.Sorted(maps.Keys(b.parts[key])) {
			b.objects[key] = append(b.objects[key], b.parts[key][number]...)
		}
		fmt.Fprint(w, "<CompleteMultipartUploadResult/>")
	case source != "" && b.objects[strings.TrimPrefix(source, "state/")] != nil:
		b.objects[key] = b.objects[strings.TrimPrefix(source, "state/")]
		fmt.Fprint(w, "<CopyObjectResult/>")
	case r.Method == http.MethodPut && source == "":
		b.objects[key] = body
	case !exists || source != "":
		http.Error(w, "<Error><Code>NoSuchKey</Code></Error>", http.StatusNotFound)
	case r.Method == http.MethodDelete:
		delete(b.objects, key)
	default:
		http.ServeContent(w, r, "", time.Now(), bytes.NewReader(content))
	}
}

func (b *bucket) list(w io.Writer, prefix, delimiter string) {
	type item struct {
		Key          string
		Size         int
		LastModified time.Time
	}
	var result struct {
		XMLName  xml.Name `xml:"ListBucketResult"`
		Contents []item
		Folders  []struct{ Prefix string } `xml:"CommonPrefixes"`
	}
	for _, key := range slices.Sorted(maps.Keys(b.objects)) {
		rest, matches := strings.CutPrefix(key, prefix)
		if folder, _, nested := strings.Cut(rest, delimiter); matches && nested && delimiter != "" {
			result.Folders = slices.Compact(append(result.Folders, struct{ Prefix string }{prefix + folder + delimiter}))
		} else if matches {
			result.Contents = append(result.Contents, item{key, len(b.objects[key]), time.Now().UTC()})
		}
	}
	_ = xml.NewEncoder(w).Encode(result)
}
