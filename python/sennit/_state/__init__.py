"""The first layer over the extension: errors, context variables, trees and types."""
