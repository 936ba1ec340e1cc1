//go:build unix

package cli

import (
	"database/sql"
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

// BenchmarkInit times the command from start to exit. Its baseline is the same shop with nothing beside it.
func BenchmarkInit(b *testing.B) {
	for name, start := range databases() {
		b.Run(name, func(b *testing.B) {
			p := newProject(b, start(b))
			p.start("none")
			timeInit := func(b *testing.B) {
				for b.Loop() {
					p.init("--out", "-")
				}
			}
			b.Run("alone", timeInit)
			p.crowd()
			b.Run("beside 300 tables and a million rows", timeInit)
		})
	}
}

// crowd adds 300 tables of up to 900 rows, and one of a million whose key does not tell the new rows from the old.
func (p *project) crowd() {
	db, err := sql.Open(p.driver, p.source)
	p.Expect(err).NotTo(HaveOccurred())
	defer db.Close()
	var numbers []string
	for n := range 1000 {
		numbers = append(numbers, fmt.Sprintf("(%d, 'número %[1]d')", n))
	}
	statements := []string{
		"CREATE TABLE numeros (n integer PRIMARY KEY, nombre varchar(40))",
		"INSERT INTO numeros VALUES " + strings.Join(numbers, ", "),
		"CREATE TABLE auditoria (clave varchar(40) PRIMARY KEY, nota varchar(80))",
		"INSERT INTO auditoria SELECT concat('k', 1000000 + a.n * 1000 + b.n), concat(a.nombre, b.nombre) FROM numeros a, numeros b ORDER BY 1",
	}
	for table := range 300 {
		statements = append(statements, fmt.Sprintf("CREATE TABLE t%d (id integer PRIMARY KEY, nombre varchar(40), pedido_id integer)", table),
			fmt.Sprintf("INSERT INTO t%d SELECT n, nombre, n FROM numeros WHERE n < %d", table, 3*table))
	}
	for _, statement := range statements {
		p.Expect(db.Exec(statement)).Error().NotTo(HaveOccurred(), "%.80s", statement)
	}
}

// BenchmarkRaces counts the runs of paydrill check that give the right verdict. Its baseline is the racing shop with no lock.
func BenchmarkRaces(b *testing.B) {
	for name, start := range databases() {
		b.Run(name, func(b *testing.B) {
			p := newProject(b, start(b))
			for _, c := range []struct{ name, flaw, lock, want string }{
				{"racing, with a lock", "race", "procesados,pedidos,movimientos", "fail"},
				{"correct, with a lock", "none", "vistos,pedidos,movimientos", "pass"},
				{"racing, with none", "race", "", "fail"},
			} {
				p.start(c.flaw)
				p.init("--config", "none", "--out", c.name+".yaml")
				b.Run(c.name, func(b *testing.B) {
					right := 0
					for b.Loop() {
						if got, output := p.verdicts("duplicate/once-concurrent", "--config", c.name+".yaml", "--db-lock="+c.lock); got == "duplicate/once-concurrent "+c.want {
							right++
						} else if c.lock != "" {
							b.Error(output)
						}
					}
					b.ReportMetric(float64(right), "right-verdicts")
				})
			}
		})
	}
}
