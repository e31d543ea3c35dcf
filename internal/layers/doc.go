// Package layers has only a test, which holds the direction of imports between the other packages.
package layers
