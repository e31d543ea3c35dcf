// Otel sends a record, and one that is too long, with OpenTelemetry's exporter. It takes its settings from
// the environment. It is a module of its own so that none of this reaches the product.
package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlplog/otlploghttp"
	"go.opentelemetry.io/otel/log"
	sdk "go.opentelemetry.io/otel/sdk/log"
)

func main() {
	ctx := context.Background()
	exporter, err := otlploghttp.New(ctx)
	if err != nil {
		panic(err)
	}
	provider := sdk.NewLoggerProvider(sdk.WithProcessor(sdk.NewBatchProcessor(exporter, sdk.WithExportInterval(time.Hour))))
	for _, body := range []string{"bus is slow", strings.Repeat("x", 2<<20)} {
		var record log.Record
		record.SetTimestamp(time.UnixMilli(1750000000250))
		record.SetSeverity(log.SeverityWarn2)
		record.SetBody(attribute.StringValue(body))
		record.AddAttributes(attribute.Float64("temp", 23.5))
		provider.Logger("library").Emit(ctx, record)
	}
	fmt.Println(provider.Shutdown(ctx))
}
