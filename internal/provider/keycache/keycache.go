// Package keycache keeps a provider's key pairs between runs. Receivers cache the JWKS, so a
// second run must publish the same keys to get the same verdicts.
package keycache

import (
	"errors"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

// Pairs is what a run starts with.
type Pairs struct {
	// Published holds two keys; the first one signs.
	Published []dialect.Key
	// Stranger is never published. It signs forgeries.
	Stranger dialect.Key
}

const count = 3

// DefaultDir returns paydrill's place in the user's cache folder, or "" if there is none.
func DefaultDir() string {
	dir, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(dir, "paydrill")
}

// Load returns the pairs kept in dir, and makes them if there are none. Where dir is "" or
// cannot be written, they last for this run alone.
func Load(dir string, scheme dialect.Scheme) (Pairs, error) {
	path := filepath.Join(dir, "keys-v1-"+string(scheme.Algorithm)+".pem")
	if dir != "" {
		if keys, err := read(path); err == nil {
			return pairs(keys), nil
		}
	}
	keys := make([]dialect.Key, count)
	var group errgroup.Group
	for i := range keys {
		group.Go(func() (err error) {
			keys[i], err = scheme.NewKey()
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return Pairs{}, err
	}
	if dir != "" {
		if kept, err := keep(path, keys); err == nil {
			keys = kept
		}
	}
	return pairs(keys), nil
}

func pairs(keys []dialect.Key) Pairs { return Pairs{Published: keys[:2:2], Stranger: keys[2]} }

func read(path string) ([]dialect.Key, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	keys, err := dialect.DecodePairs(text)
	if err == nil && len(keys) != count {
		err = lang.Errorf("the key file is incomplete")
	}
	return keys, err
}

// keep stores keys and returns those that won: of runs that start together, all use the first one's.
func keep(path string, keys []dialect.Key) ([]dialect.Key, error) {
	text, err := dialect.EncodePairs(keys...)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), "draft-*")
	if err != nil {
		return nil, err
	}
	defer os.Remove(draft.Name())
	_, err = draft.Write(text)
	if err = errors.Join(err, draft.Close()); err != nil {
		return nil, err
	}
	// A link, unlike a rename, fails when another run got there first.
	if os.Link(draft.Name(), path) == nil {
		return keys, nil
	}
	if theirs, err := read(path); err == nil {
		return theirs, nil
	}
	return keys, os.Rename(draft.Name(), path) // what was there is damaged
}
