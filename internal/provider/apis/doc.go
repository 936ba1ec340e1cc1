// Package apis holds, in its folders, the routes that the shipped profiles name under api. Its tests
// drive them with the providers' own libraries.
package apis
