package store

import (
	"fmt"
	"strings"

	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

// RecordRevocationsInTable has PostgreSQL append an entry to its table of lines for every revocation from now on.
func RecordRevocationsInTable(tx *ledger.Tx) error {
	var script strings.Builder
	for _, k := range revocationKinds {
		when := ""
		if k.when != "" {
			when = "WHEN (" + k.when + ")"
		}
		fmt.Fprintf(&script, `CREATE OR REPLACE FUNCTION record_%[1]s() RETURNS trigger LANGUAGE plpgsql AS $$
			DECLARE total bigint := record_revocation(json_build_object('kind', '%[1]s', %[2]s)::text);
			BEGIN UPDATE revocation_log SET applied_bytes = total; RETURN NULL; END $$;
			CREATE OR REPLACE TRIGGER record_%[1]s AFTER %[3]s ON %[4]s FOR EACH ROW %[5]s EXECUTE FUNCTION record_%[1]s();`,
			k.name, k.entry, k.event, k.table, when)
	}
	return tx.Script(script.String())
}

// AppendRevocationLine adds a line to PostgreSQL's table, and returns the length that the file would have.
func AppendRevocationLine(tx *ledger.Tx, line string) (int64, error) {
	return ledger.One(tx, ledger.Column[int64], `SELECT record_revocation(?1)`, line)
}

// EachRevocationLine visits PostgreSQL's lines in order.
func EachRevocationLine(q ledger.Querier, visit func(line string) error) error {
	return q.Each(func(row ledger.Row) error {
		line, err := ledger.Column[string](row)
		if err != nil {
			return err
		}
		return visit(line)
	}, `SELECT line FROM revocation_lines ORDER BY end_byte`)
}
