package cli

import (
	"fmt"
	"math"
	"strings"

	"edgelog/internal/api"
	"edgelog/internal/text/units"
)

func costRows(title string, cost api.Cost) [][]string {
	rows := [][]string{{title, "~" + money(cost.Total, cost.Currency)}}
	for _, item := range cost.Items {
		quantity := units.Count(int64(math.Ceil(item.Quantity)), "request")
		if item.Unit == "GiB" {
			quantity = units.FormatSize(int64(item.Quantity * (1 << 30)))
		}
		if item.Quantity > 0 {
			rows = append(rows, []string{"  " + item.Name, "~" + money(item.Cost, cost.Currency) + " for " + quantity})
		}
	}
	if cost.Budget > 0 {
		verdict := "on target"
		if cost.Flag != "" {
			verdict = fmt.Sprintf("%s by %.0f%%", strings.ToUpper(cost.Flag), 100*math.Abs(cost.Total/cost.Budget-1))
		}
		rows = append(rows, []string{"Budget", money(cost.Budget, cost.Currency) + ": " + verdict})
	}
	return rows
}

// money shows more digits of a small amount, since one gateway's are often under a cent.
func money(amount float64, currency string) string {
	if amount != 0 && math.Abs(amount) < 0.1 {
		return fmt.Sprintf("%.4f %s", amount, currency)
	}
	return fmt.Sprintf("%.2f %s", amount, currency)
}
