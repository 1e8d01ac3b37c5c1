// The items of an array, from a range, a list, a file of lines, a table or a product. Faults are LineErrors.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/formats/document/node.hpp"
#include "io/formats/source.hpp"
#include "jobs/text_index.hpp"

namespace weft {

// Not empty, and no two are equal. Their text is in the builder. A range or a product is only counted until
// its tasks are added, so that one which is too large costs nothing.
class Items {
 public:
  // This, and then `add_tasks`, throw InputError with the cause alone.
  static Items of_range(std::string_view list, const Source& source, JobBuilder& builder);
  static Items of_array(const Entry& array, const Source& source, JobBuilder& builder);
  static Items of_lines(const std::string& path, JobBuilder& builder);
  static Items of_each(const Entry& each, const Source& source, JobBuilder& builder);

  std::size_t size() const { return expand_ ? planned_ : texts_.size(); }
  std::string_view text(std::size_t position) const { return builder_->text(texts_[position]); }
  Text field_names() const { return field_names_; }
  std::optional<std::uint32_t> find(std::string_view item);

  // Adds a task of the step for each item.
  void add_tasks(std::uint32_t step);

 private:
  explicit Items(JobBuilder& builder) : builder_(&builder) {}

  // The position of an equal item, if there is one; then nothing is added.
  std::optional<std::uint32_t> add(std::string_view item);
  void add_list(const Entry& each);
  void add_table(const std::string& path, std::string_view key);
  void plan_product(const Entry& product, const Source& source);
  void add_product(const Entry& product);
  // Throws InputError with the cause alone.
  void name_fields(const std::vector<std::string>& names);

  JobBuilder* builder_;
  std::function<void(Items&)> expand_;
  std::size_t planned_ = 0;
  std::vector<Text> texts_;
  std::vector<Text> fields_;  // Empty, or one for each item.
  Text field_names_;
  TextIndex index_;
  std::size_t indexed_ = 0;  // A plain range has no repeats, so it is indexed only if it is searched.
};

}  // namespace weft
