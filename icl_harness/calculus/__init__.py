"""Terms, programs, reduction, call trees and notations. Pure: nothing here does I/O."""
