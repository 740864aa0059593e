package record

import (
	"context"
	"crypto/sha256"
	"fmt"
)

// Archive names a stored copy of a chart that was downloaded.
type Archive struct {
	// Origin stands for where it came from, and Digest for its content.
	Origin string `json:"origin"`
	Digest string `json:"digest"`
	// Name is like a render's. It is in Parts Secrets.
	Name  string `json:"name"`
	Parts int    `json:"parts"`
}

// SaveArchive writes a chart's archive, unless that is nil or the record, which may be nil, has it already.
func (s *Store) SaveArchive(ctx context.Context, content []byte, origin string, rec *Record) (archive Archive, err error) {
	if content == nil {
		return archive, nil
	}
	archive.Origin, archive.Digest = origin, fmt.Sprintf("%x", sha256.Sum256(content))
	if rec != nil && rec.Archive.Digest == archive.Digest {
		archive.Name, archive.Parts = rec.Archive.Name, rec.Archive.Parts
		return archive, nil
	}
	archive.Name, archive.Parts, err = save(ctx, s, content, "")
	return archive, err
}

// Archive reads a stored archive. It returns nil if a part of it has been deleted.
func (s *Store) Archive(ctx context.Context, archive Archive) ([]byte, error) {
	content, err := read[[]byte](ctx, s, archive.Name, archive.Parts)
	if content == nil {
		return nil, err
	}
	return *content, nil
}
