package terminal

import (
	"encoding/csv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPeoplesTextIsSafeInASpreadsheet(t *testing.T) {
	for text, want := range map[string]string{
		`=HYPERLINK("x")`: `'=HYPERLINK("x")`, "+1": "'+1", "-2": "'-2", "@SUM(A1)": "'@SUM(A1)", "\t=1": "' =1", "\r\n=1": "' =1",
		"\u200b=1": "'\u200b=1", "＝1": "'＝1", "a;=1": "a;'=1", `a, "b" - c`: `a, "b" - c`, "\x1b[2J": "�[2J", "a\u202eb": "a�b",
	} {
		rows, err := csv.NewReader(strings.NewReader(History{Entries: []Entry{{Reason: text, By: text}}}.CSV())).ReadAll()
		require.NoError(t, err)
		require.Len(t, rows, 2)
		for i, column := range rows[0] {
			if column == "reason" || column == "by" {
				assert.Equal(t, want, rows[1][i], text)
			}
		}
	}
}
