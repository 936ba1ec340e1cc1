package database_test

import (
	"bytes"
	"context"
	"database/sql"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"
	"time"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/internal/sandbox/database"
)

func migrations(versions int) fstest.MapFS {
	files := fstest.MapFS{"1_notes.sql": {Data: []byte("-- +goose Up\nCREATE TABLE notes (body BLOB);")}}
	if versions > 1 {
		files["2_author.sql"] = &fstest.MapFile{Data: []byte("-- +goose Up\nALTER TABLE notes ADD author TEXT;")}
	}
	return files
}

func open(t *testing.T, dir string, versions int) *database.DB {
	t.Helper()
	db, err := database.Open(t.Context(), dir, "notes", migrations(versions))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { db.Close() })
	return db
}

func add(db *database.DB, size int) error {
	return db.Write(context.Background(), func(tx *sql.Tx) error {
		_, err := tx.Exec("INSERT INTO notes (body) VALUES (zeroblob(?))", size)
		return err
	})
}

func count(db *database.DB) (n int, err error) {
	err = db.Reader.QueryRow("SELECT count(*) FROM notes").Scan(&n)
	return n, err
}

func TestDataSurvivesAnUpgradeAndANewerFormatIsRefused(t *testing.T) {
	g := NewWithT(t)
	dir := filepath.Join(t.TempDir(), "año 100% #1?")
	db := open(t, dir, 1)
	g.Expect(add(db, 1)).To(Succeed())
	g.Expect(db.Close()).To(Succeed())
	g.Expect(open(t, dir, 2).Close()).To(Succeed())

	_, err := database.Open(t.Context(), dir, "notes", migrations(1))
	g.Expect(err).To(MatchError(database.ErrNewer))
	g.Expect(err).To(MatchError(ContainSubstring("version 2, and this one reads up to 1")))
	g.Expect(count(open(t, dir, 2))).To(Equal(1))
}

func TestASecondOpenIsRefused(t *testing.T) {
	g := NewWithT(t)
	dir := t.TempDir()
	first := open(t, dir, 1)
	_, err := database.Open(t.Context(), dir, "notes", migrations(1))
	g.Expect(err).To(MatchError(database.ErrInUse))
	g.Expect(add(first, 1)).To(Succeed())
}

func TestADamagedFileIsRefusedAndLeftAlone(t *testing.T) {
	for name, damage := range map[string]func([]byte) []byte{
		"not a database": func([]byte) []byte { return bytes.Repeat([]byte("text "), 1000) },
		"empty":          func([]byte) []byte { return []byte{} },
		"one byte":       func(file []byte) []byte { return file[:1] },
		"one page":       func(file []byte) []byte { return file[:4096] },
		"cut short":      func(file []byte) []byte { return file[:len(file)/2] },
		"overwritten":    func(file []byte) []byte { return append(file[:8192], bytes.Repeat([]byte{0xff}, len(file)-8192)...) },
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			dir := t.TempDir()
			db := open(t, dir, 1)
			g.Expect(add(db, 50_000)).To(Succeed())
			g.Expect(db.Close()).To(Succeed())
			path := filepath.Join(dir, "notes.db")
			file, err := os.ReadFile(path)
			g.Expect(err).NotTo(HaveOccurred())
			file = damage(file)
			g.Expect(os.WriteFile(path, file, 0o600)).To(Succeed())

			_, err = database.Open(t.Context(), dir, "notes", migrations(1))
			g.Expect(err).To(MatchError(database.ErrDamaged))
			g.Expect(os.ReadFile(path)).To(Equal(file))
		})
	}
}

func TestAFullDiskLosesNothing(t *testing.T) {
	g := NewWithT(t)
	db := open(t, t.TempDir(), 1)
	g.Expect(add(db, 1)).To(Succeed())
	g.Expect(db.Writer.Exec("PRAGMA max_page_count = 10")).Error().NotTo(HaveOccurred())
	g.Expect(add(db, 1<<20)).To(MatchError(database.ErrFull))
	g.Expect(count(db)).To(Equal(1))
	g.Expect(add(db, 1)).To(Succeed())
}

func TestMemoryIsPrivateAndOutlivesACancelledQuery(t *testing.T) {
	g := NewWithT(t)
	db, other := open(t, "", 1), open(t, "", 1)
	g.Expect(add(db, 1)).To(Succeed())
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	_, err := db.Writer.ExecContext(ctx, "WITH RECURSIVE forever(n) AS (SELECT 1 UNION ALL SELECT n FROM forever) SELECT count(*) FROM forever")
	g.Expect(err).To(HaveOccurred())
	g.Expect(count(db)).To(Equal(1))
	g.Expect(count(other)).To(Equal(0))
}

func TestAnotherProgramsDatabaseIsLeftAlone(t *testing.T) {
	for _, schema := range []string{
		"CREATE TABLE bookmarks (url)",
		"CREATE TABLE notes (title)",
		"PRAGMA journal_mode = wal; CREATE TABLE goose_db_version (id); CREATE TABLE users (name)",
	} {
		g := NewWithT(t)
		path := filepath.Join(t.TempDir(), "notes.db")
		other, err := sql.Open("sqlite", path)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(other.Exec(schema)).Error().NotTo(HaveOccurred())
		g.Expect(other.Close()).To(Succeed())
		before, err := os.ReadFile(path)
		g.Expect(err).NotTo(HaveOccurred())

		g.Expect(database.Open(t.Context(), filepath.Dir(path), "notes", migrations(1))).Error().To(MatchError(database.ErrDamaged), schema)
		g.Expect(os.ReadFile(path)).To(Equal(before))
	}
}

func TestMemoryHasALimit(t *testing.T) {
	g := NewWithT(t)
	db := open(t, "", 1)
	var pages int
	g.Expect(db.Writer.QueryRow("PRAGMA max_page_count").Scan(&pages)).To(Succeed())
	g.Expect(pages * 4096).To(Equal(512 << 20))
	g.Expect(db.Writer.Exec("PRAGMA max_page_count = 10")).Error().NotTo(HaveOccurred())
	g.Expect(add(db, 1<<20)).To(And(MatchError(database.ErrFull), MatchError(ContainSubstring("with --data"))))
}

func TestLinksInTheFolderLeadToNoWrite(t *testing.T) {
	g, dir, other := NewWithT(t), t.TempDir(), filepath.Join(t.TempDir(), "thesis.txt")
	g.Expect(os.WriteFile(other, []byte("mine"), 0o600)).To(Succeed())
	for _, name := range []string{"notes.db.new", "notes.db.reserve"} {
		g.Expect(os.Symlink(other, filepath.Join(dir, name))).To(Succeed())
	}
	open(t, dir, 1)
	g.Expect(os.ReadFile(other)).To(BeEquivalentTo("mine"))
}
