// An HDF5 file of tables: a group for each, with a chunked, compressed dataset for each column.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "io/hdf5/table.hpp"

namespace weft {

// Failures throw std::runtime_error. Nothing has the file's name until `commit`.
class Hdf5File : public TableStore {
 public:
  explicit Hdf5File(const std::string& path);
  ~Hdf5File() override;

  void set_attribute(const char* name, std::int64_t value);
  void set_attribute(const char* name, double value);
  void set_attribute(const char* name, std::string_view value);
  std::unique_ptr<TableSink> add_table(const std::string& name) override;

  // Call when every table has been destroyed.
  void commit();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace weft
