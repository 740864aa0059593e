package record

import (
	"context"
	"crypto/sha256"
	"fmt"
)

// Archive names a stored copy of a chart.
type Archive struct {
	// Origin stands for where it was downloaded from, if it was, and Digest for its content.
	Origin string `json:"origin"`
	Digest string `json:"digest"`
	Ref
}

// SaveArchive writes a chart's archive, unless that is nil or the record, which may be nil, has it already.
func (s *Store) SaveArchive(ctx context.Context, content []byte, origin string, rec *Record) (archive Archive, err error) {
	if content == nil {
		return archive, nil
	}
	archive.Origin, archive.Digest = origin, fmt.Sprintf("%x", sha256.Sum256(content))
	if rec != nil && rec.Archive.Digest == archive.Digest {
		archive.Ref = rec.Archive.Ref
		return archive, nil
	}
	archive.Ref, err = save(ctx, s, content, "")
	return archive, err
}

// Archive reads a stored archive. It returns nil if a part of it has been deleted.
func (s *Store) Archive(ctx context.Context, archive Archive) ([]byte, error) {
	content, err := load[[]byte](ctx, s, archive.Ref)
	if content == nil {
		return nil, err
	}
	return *content, nil
}
