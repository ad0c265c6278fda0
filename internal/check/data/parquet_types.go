package data

import (
	"fmt"
	"math/big"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

const secondsInDay = 24 * 60 * 60

// speller returns what turns a column's values into cells. It is nil for a type with no agreed spelling.
func speller(of parquet.Type) func(parquet.Value) cell {
	var logical format.LogicalTypeValue
	if annotation := of.LogicalType(); annotation != nil {
		logical = annotation.Value
	}
	switch logical := logical.(type) {
	case nil, *format.NullType:
		return plainCell
	case *format.StringType, *format.EnumType, *format.JsonType:
		return func(v parquet.Value) cell { return textOf(string(v.ByteArray())) }
	case *format.IntType:
		if logical.IsSigned {
			return plainCell
		}
		return unsignedCell
	case *format.DecimalType:
		return func(v parquet.Value) cell { return decimalCell(v, logical.Scale) }
	case *format.DateType:
		return func(v parquet.Value) cell {
			return textOf(time.Unix(int64(v.Int32())*secondsInDay, 0).UTC().Format(time.DateOnly))
		}
	case *format.TimestampType:
		return func(v parquet.Value) cell { return timeCell(instant(v.Int64(), logical.Unit), logical.IsAdjustedToUTC) }
	case *format.UUIDType:
		return func(v parquet.Value) cell {
			b := v.ByteArray()
			return textOf(fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:]))
		}
	default:
		return nil
	}
}

func textOf(text string) cell { return cell{kind: textCell, text: text} }

func plainCell(v parquet.Value) cell {
	switch v.Kind() {
	case parquet.Boolean:
		if v.Boolean() {
			return textOf("True")
		}
		return textOf("False")
	case parquet.Int32:
		return cell{kind: integerCell, text: strconv.Itoa(int(v.Int32()))}
	case parquet.Int64:
		return cell{kind: integerCell, text: strconv.FormatInt(v.Int64(), 10)}
	case parquet.Float:
		return realNumber(float64(v.Float()))
	case parquet.Double:
		return realNumber(v.Double())
	case parquet.Int96:
		// Spark and Impala write a time as nanoseconds and a Julian day.
		const julianEpoch = 2_440_588
		parts := v.Int96()
		return timeCell(time.Unix((int64(parts[2])-julianEpoch)*secondsInDay, int64(parts[1])<<32|int64(parts[0])), false)
	default:
		return cell{kind: blobCell, text: string(v.ByteArray())}
	}
}

func unsignedCell(v parquet.Value) cell {
	n := v.Uint64()
	if v.Kind() == parquet.Int32 {
		n = uint64(v.Uint32())
	}
	return cell{kind: integerCell, text: strconv.FormatUint(n, 10)}
}

func decimalCell(v parquet.Value, scale int32) cell {
	digits := new(big.Int)
	switch v.Kind() {
	case parquet.Int32:
		digits.SetInt64(int64(v.Int32()))
	case parquet.Int64:
		digits.SetInt64(v.Int64())
	default:
		// The bytes are in two's complement.
		b := v.ByteArray()
		if digits.SetBytes(b); len(b) > 0 && b[0] >= 0x80 {
			digits.Sub(digits, new(big.Int).Lsh(big.NewInt(1), uint(8*len(b))))
		}
	}
	unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)
	return textOf(new(big.Rat).SetFrac(digits, unit).FloatString(int(scale)))
}

func instant(ticks int64, unit format.TimeUnit) time.Time {
	switch unit.Value.(type) {
	case *format.MilliSeconds:
		return time.UnixMilli(ticks)
	case *format.MicroSeconds:
		return time.UnixMicro(ticks)
	default:
		return time.Unix(0, ticks)
	}
}

func timeCell(when time.Time, zoned bool) cell {
	layout := time.DateTime
	if when.Nanosecond() >= 1000 {
		layout += ".000000"
	}
	if zoned {
		layout += "-07:00"
	}
	return textOf(when.UTC().Format(layout))
}
