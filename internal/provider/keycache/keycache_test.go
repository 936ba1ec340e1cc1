package keycache_test

import (
	"os"
	"path/filepath"
	"sync"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/provider/keycache"
)

func kids(t *testing.T, dir string) [3]string {
	pairs, err := keycache.Load(dir, dialect.Scheme{Algorithm: dialect.RSASHA256})
	if err != nil {
		t.Error(err)
		return [3]string{}
	}
	return [3]string{pairs.Published[0].ID, pairs.Published[1].ID, pairs.Stranger.ID}
}

func TestRunsThatStartTogetherShareTheirKeys(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new")
	got := make([][3]string, 3)
	var group sync.WaitGroup
	for i := range got {
		group.Go(func() { got[i] = kids(t, dir) })
	}
	group.Wait()
	g := NewWithT(t)
	g.Expect(got).To(HaveEach(kids(t, dir)))
	g.Expect(os.ReadDir(dir)).To(HaveLen(1))
}

func TestADamagedFileIsReplaced(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	g.Expect(os.WriteFile(filepath.Join(dir, "keys-v1-rsa-sha256.pem"), []byte("junk"), 0o600)).To(Succeed())
	g.Expect(kids(t, dir)).To(Equal(kids(t, dir)))
}

func TestWithNowhereToWriteEachRunHasNewKids(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	g := NewWithT(t)
	g.Expect(os.WriteFile(file, nil, 0o600)).To(Succeed())
	g.Expect(kids(t, file)).NotTo(Equal(kids(t, file)))
}
