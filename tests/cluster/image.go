package cluster

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing/fstest"

	"github.com/chartwave/pulumi-chartwave/tests/tools"
)

// Box is an image of BusyBox that a real node has, with the tags 1 and 2. Its registry is a closed port of the node.
const Box = "localhost/box"

// Image is BusyBox with some more files.
type Image struct {
	Names, Command, Env []string
	// Files are by their paths, without the leading slash.
	Files fstest.MapFS
}

// Add copies a file of this machine, or all that is in a folder, to a path of the image.
func (i *Image) Add(from, to string) error {
	if i.Files == nil {
		i.Files = fstest.MapFS{}
	}
	return filepath.WalkDir(from, func(path string, _ fs.DirEntry, err error) error {
		if info, statErr := os.Stat(path); err != nil || statErr != nil || info.IsDir() {
			return errors.Join(err, statErr)
		}
		content, err := os.ReadFile(path)
		i.Files[strings.TrimPrefix(filepath.Join(to, strings.TrimPrefix(path, from)), "/")] = &fstest.MapFile{Data: content, Mode: 0o755}
		return err
	})
}

var libraryPath = regexp.MustCompile(`(/\S+) \(0x`)

// AddProgram copies a program or a library with the libraries that it needs, each to the path that it has here.
func (i *Image) AddProgram(path string) error {
	needed, err := exec.Command("ldd", path).Output()
	problems := []error{err, i.Add(path, path)}
	for _, library := range libraryPath.FindAllStringSubmatch(string(needed), -1) {
		problems = append(problems, i.Add(filepath.Clean(library[1]), library[1]))
	}
	return errors.Join(problems...)
}

// Import builds an image, and gives it to the real node.
func (c *Cluster) Import(image Image) error {
	layer, err := image.layer()
	if err != nil {
		return err
	}
	config, configErr := json.Marshal(map[string]any{
		"os": "linux", "architecture": runtime.GOARCH,
		"config": map[string]any{"Entrypoint": image.Command, "Env": append([]string{"PATH=/bin"}, image.Env...)},
		"rootfs": map[string]any{"type": "layers", "diff_ids": []string{fmt.Sprintf("sha256:%x", sha256.Sum256(layer))}},
	})
	manifest, manifestErr := json.Marshal([]map[string]any{{"RepoTags": image.Names, "Config": "config", "Layers": []string{"layer"}}})
	archive, archiveErr := pack(fstest.MapFS{"manifest.json": {Data: manifest}, "config": {Data: config}, "layer": {Data: layer}})
	ctr, err := tools.Command("ctr", "--namespace", "k8s.io", "images", "import", "--snapshotter", "native", "-")
	if err := errors.Join(configErr, manifestErr, archiveErr, err); err != nil {
		return err
	}
	ctr.Stdin = bytes.NewReader(archive)
	if output, err := ctr.CombinedOutput(); err != nil {
		return fmt.Errorf("import %s: %w\n%s", image.Names[0], err, output)
	}
	return nil
}

func (i Image) layer() ([]byte, error) {
	busybox := filepath.Join(tools.Bin(), "busybox")
	applets, err := exec.Command(busybox, "--list").Output()
	if err != nil {
		return nil, fmt.Errorf("run %s: %w", busybox, err)
	}
	base := Image{Files: fstest.MapFS{"tmp": {Mode: fs.ModeDir | fs.ModeSticky | 0o777}}}
	for applet := range strings.FieldsSeq(string(applets)) {
		base.Files["bin/"+applet] = &fstest.MapFile{Data: []byte("busybox"), Mode: fs.ModeSymlink | 0o777}
	}
	if err := base.Add(busybox, "bin/busybox"); err != nil {
		return nil, err
	}
	maps.Copy(base.Files, i.Files)
	return pack(base.Files)
}

func pack(files fs.FS) ([]byte, error) {
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	err := errors.Join(writer.AddFS(files), writer.Close())
	return archive.Bytes(), err
}
